"""Saving, finding, deleting and exchanging history."""

import json
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing

import pytest

from wordlathe_engine import Request, UsageError, WordlatheError
from wordlathe_engine.history import database, exchange
from wordlathe_engine.history.conversation import Conversation, split_attachments, user_part
from wordlathe_engine.history.markdown import to_markdown
from wordlathe_engine.history.records import Contents, Document, Part
from wordlathe_engine.history.store import History


@pytest.fixture
def history():
    with History() as opened:
        yield opened


def chat(title, *texts):
    parts = []
    for at, text in enumerate(texts):
        parts.append(Part("assistant" if at % 2 else "user", text, parts[-1].id if parts else None))
    return Contents(Document("chat", title, {"draft": "unsent"}), parts)


def titles(history, query):
    return [listing.title for listing in history.find(query)]


def test_a_document_comes_back_whole_and_is_its_owners_alone(history, smol, home):
    contents = chat("Tea", "Price?", "tea is $3 \0 🦊")
    contents.runs["r1"] = smol.run(Request("Hi", {"max_length": 2, "return_logits_vocab": True}))
    history.save(contents)
    assert history.read(contents.document.id) == contents
    assert history.read_run("r1") == history.read_run(contents.document.id) == contents.runs["r1"]
    assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in (home, *home.iterdir())} == {0}


def test_search_takes_plain_words_in_any_script(history):
    history.save(chat("Rivers", "Name two rivers", "The Danube and the Rhône"))
    history.save(chat("猫の話", '日本語の文章 with "quotes" AND 100% [x*'))
    for query in ("danu", "RHÔNE two", "ô", "Ô rivers"):
        assert titles(history, query) == ["Rivers"]
    for query in ("文章", "猫", '"quotes"', "0%", "[x*", "*"):
        assert titles(history, query) == ["猫の話"]
    assert titles(history, "danube 文章") == titles(history, "NEAR(a") == []
    assert "Danube" in history.find("danube")[0].excerpt


def test_a_rename_survives_later_saves(history):
    history.save(contents := chat("First words", "Hello"))
    history.rename(contents.document.id, "Mine")
    history.save(contents)
    assert titles(history, "") == ["Mine"]


def test_deleted_text_is_gone_from_every_file_and_undo_brings_it_back(history, home):
    history.save(chat("Kept", "an ordinary chat"))
    secret = chat("zqxjkv title", "draft wvzqxj", "x" * 20_000 + " zqxjkv")
    history.save(secret)
    history.save(Contents(secret.document, [Part("user", "edited", id=secret.parts[0].id)]))
    deleted = history.delete(secret.document.id)
    for path in home.iterdir():
        assert not any(trigram in path.read_bytes() for trigram in (b"zqx", b"xjk", b"wvz")), path
    assert titles(history, "zqxjkv") == [] and titles(history, "ordinary") == ["Kept"]
    history.restore(deleted)
    assert history.read(secret.document.id) == deleted


def test_a_later_schema_step_migrates_in_one_piece_or_not_at_all(history, monkeypatch):
    history.save(contents := chat("Old", "Hello"))
    history.close()
    step = ("ALTER TABLE documents ADD COLUMN colour", "UPDATE documents SET colour = 0")
    monkeypatch.setitem(database.MIGRATIONS, "next", (*step, "not SQL"))
    with pytest.raises(WordlatheError):
        history.find()
    monkeypatch.setitem(database.MIGRATIONS, "next", step)
    assert history.read(contents.document.id) == contents


@pytest.mark.parametrize("fault", ["newer", "garbage", "foreign"])
def test_a_newer_or_damaged_file_is_never_written(history, fault):
    history.save(chat("Old", "Hello"))
    history.close()
    if fault == "garbage":
        history.path.write_bytes(b"not a database" * 500)
    else:
        with closing(sqlite3.connect(history.path)) as connection:
            connection.execute(
                "PRAGMA user_version = 99" if fault == "newer" else "PRAGMA application_id = 5"
            )
    before = history.path.read_bytes()
    with pytest.raises(WordlatheError, match="newer" if fault == "newer" else "damaged"):
        history.save(chat("New", "Hi"))
    assert history.path.read_bytes() == before
    assert history.set_aside().read_bytes() == before and history.find() == []


def test_several_processes_write_at_once(history):
    script = """
from wordlathe_engine.history.records import *
from wordlathe_engine.history.store import History
with History() as history:
    for n in range(25):
        history.save(Contents(Document("run", "t"), [Part("user", "words " * 50)]))
"""
    writers = [subprocess.Popen([sys.executable, "-c", script]) for _ in range(3)]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert len(history.find("words")) == 75


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_exported_json_imports_as_an_equal_copy(history, smol, tmp_path, encoding):
    contents = chat("Tea", "Price in €?", "<b>&amp;</b>")
    contents.runs["r1"] = smol.run(Request("Hi", {"max_length": 1}))
    history.save(contents)
    (path := tmp_path / "tea.json").write_text(exchange.to_json(contents), encoding=encoding)
    copy = history.read(exchange.import_file(history, path).id)
    assert (copy.parts, copy.runs, copy.document.state) == (
        contents.parts,
        contents.runs,
        contents.document.state,
    )
    assert len(history.find()) == 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda record: record.pop("parts"), "missing required field `parts`"),
        (lambda record: record.update(wordlathe_history=2), "format 2"),
        (lambda record: record.update(title=5), "got `int` - at `..title`"),
        (lambda record: record.update(updated=1e300), "at `..updated`"),
        (lambda record: record.update(created=float("nan")), "at `..created`"),
        (lambda record: record.update(id="\ud800"), "not valid Unicode"),
        (lambda record: record["parts"][0].update(parent=record["parts"][1]["id"]), "follows itself"),
        (lambda record: record["parts"].append(record["parts"][0]), "the same id"),
    ],
)
def test_a_bad_export_is_refused(history, tmp_path, change, message):
    change(record := exchange.to_record(chat("Tea", "a", "b")))
    (path := tmp_path / "bad.json").write_text(json.dumps(record))
    with pytest.raises(UsageError, match=message):
        exchange.import_file(history, path)
    assert history.find() == []


def test_markdown_has_the_shown_branch_as_written():
    contents = chat("Code", "Show me", "old")
    contents.parts.append(Part("assistant", "```cpp\n#include <map>\n```", contents.parts[0].id))
    contents.document.state["leaf"] = None
    assert to_markdown(contents) == "# Code\n\n## You\n\nShow me\n\n## Model\n\n```cpp\n#include <map>\n```\n"


def test_branches_remember_the_way_down():
    question, reply, follow_up = chat("", "q", "a", "more").parts
    conversation = Conversation([question, reply, follow_up, Part("assistant", "b", question.id)])
    assert [part.text for part in conversation.path()] == ["q", "b"]
    conversation.select(reply.id)
    assert [part.text for part in conversation.path()] == ["q", "a", "more"]


def test_attachments_come_apart_again():
    files = [("a.txt", "one\n\nFile: b"), ("模型.md", "")]
    assert split_attachments(user_part("Sum up", files, None)) == ("Sum up", files)
