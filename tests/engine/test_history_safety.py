"""Deleting for good, damage, and hostile text in an export."""

import json
import random
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from markdown_it import MarkdownIt

from real_models import DATA
from wordlathe_engine import UsageError
from wordlathe_engine.history import exchange, integrity
from wordlathe_engine.history.database import DamagedHistory
from wordlathe_engine.history.markdown import to_markdown
from wordlathe_engine.history.records import Contents, Document, Part
from wordlathe_engine.history.rescue import rescue_history
from wordlathe_engine.history.store import DeletedEntry, History
from wordlathe_engine.records import DamagedRecord

PAGE = 4096
RELEASED_CHAT = "55017acbda50"


@pytest.fixture
def history():
    with History() as opened:
        yield opened


@pytest.fixture
def released(home):
    shutil.copytree(DATA / "released" / "0.2.0", home)


def note(text, title="Note"):
    return Contents(Document("chat", title), [Part("user", text)])


def on_disk(home, text):
    # By another program: closing a file in this one would release SQLite's locks on it.
    search = "import sys; sys.exit(any(sys.argv[1].encode() in open(p, 'rb').read() for p in sys.argv[2:]))"
    return bool(subprocess.call([sys.executable, "-S", "-c", search, text, *home.glob("history*")]))


def zero(path, page):
    with path.open("r+b") as file:
        file.seek(page * PAGE)
        file.write(bytes(PAGE))


def test_no_save_revives_a_deleted_entry(history):
    history.save(contents := note("Hello"))
    with History() as other:
        other.delete(contents.document.id)
    with pytest.raises(DeletedEntry):
        history.save(contents)
    assert history.find() == []


def test_deleted_text_is_gone_while_another_process_checkpoints(history, home):
    history.find()
    script = """
import sqlite3, sys, time
database = sqlite3.connect(sys.argv[1], isolation_level=None, timeout=20)
print(flush=True)
while True:
    database.execute("INSERT OR REPLACE INTO deleted VALUES (hex(randomblob(2)))")
    database.execute("PRAGMA wal_checkpoint(PASSIVE)")
    time.sleep(0.001)
"""
    with subprocess.Popen([sys.executable, "-c", script, history.path], stdout=subprocess.PIPE) as writer:
        try:
            writer.stdout.readline()
            for n in range(5):
                history.save(secret := note(f"zqxjkv{n} " * 300))
                history.delete(secret.document.id)
                assert not on_disk(home, "zqxjkv")
        finally:
            writer.kill()


def test_a_delete_leaves_no_copy_in_the_spare_room_of_a_page(history, home):
    history.save(secret := note("zqxjkv"))
    history.save(note("A neighbour"))
    history.close()
    # SQLite leaves such a copy when it moves a row to another page, about once in a thousand deletes.
    data = bytearray(history.path.read_bytes())
    spare = data.index(b"zqxjkv") // PAGE * PAGE + PAGE // 2
    data[spare : spare + 6] = b"zqxjkv"
    history.path.write_bytes(data)
    history.delete(secret.document.id)
    assert not on_disk(home, "zqxjkv")


def test_removing_a_message_erases_it_and_the_runs_that_only_it_had(released, history, home):
    chat = history.read(RELEASED_CHAT)
    *kept, question, reply = chat.parts
    history.save(Contents(chat.document, removed=[question.id, reply.id]))
    after = history.read(RELEASED_CHAT)
    assert after.parts == kept and after.runs.keys() == chat.runs.keys() - {reply.run}
    assert not on_disk(home, question.text)


def test_whichever_page_is_zeroed_nothing_is_written_and_the_rest_is_rescued(history, home):
    draw = random.Random(0)
    texts = {f"{n} " + " ".join(draw.choices("abcdefgh", k=150)) for n in range(30)}
    for text in sorted(texts):
        history.save(note(text))
    history.delete(history.find()[0].id)  # Which leaves no unused page.
    history.close()
    sound, saved = history.path.read_bytes(), []
    for page in range(1, len(sound) // PAGE):
        history.path.write_bytes(sound)
        zero(history.path, page)
        before = history.path.read_bytes()
        with pytest.raises(DamagedHistory, match="history rescue"):
            history.save(note("New"))
        assert history.path.read_bytes() == before == rescue_history(history).kept.read_bytes()
        found = {part.text for entry in history.find() for part in history.read(entry.id).parts}
        assert found <= texts
        saved.append(len(found))
        history.save(note("New"))
        history.close()
    # Only the pages that hold texts cost any, and only the root of their table costs all.
    assert sorted(saved)[1] >= 29 // 2 and saved.count(29) >= len(saved) - 5


def test_a_file_of_0_2_that_was_cut_short_is_rescued_with_its_runs(released, history):
    history.path.write_bytes(history.path.read_bytes()[: -2 * PAGE])
    assert rescue_history(history).entries == 9
    assert len(history.read(RELEASED_CHAT).runs) == 3


def test_a_sound_file_is_not_rescued(released, history):
    with pytest.raises(UsageError, match="not damaged"):
        rescue_history(history)


def test_a_process_follows_when_another_has_rescued_the_file(released, history):
    zero(history.path, 3)
    with pytest.raises(DamagedHistory):
        history.find()
    with History() as other:
        rescue_history(other)
    assert len(history.find()) == 9


def test_a_large_file_is_checked_again_once_something_else_changes_it(released, history, monkeypatch):
    monkeypatch.setattr(integrity, "ALWAYS_CHECKED_BYTES", 0)
    checks, check = [], integrity.first_fault
    monkeypatch.setattr(integrity, "first_fault", lambda database: checks.append(1) or check(database))
    for _ in range(3):
        history.save(note("Hello"))
        history.close()
    assert len(checks) == 1
    history.path.write_bytes(history.path.read_bytes()[:-PAGE])
    with pytest.raises(DamagedHistory):
        history.save(note("Hello"))


@pytest.mark.parametrize("change", ["documents SET state = '[1]'", "parts SET details = '{'"])
def test_a_damaged_entry_is_named_and_can_be_deleted(history, change):
    history.save(contents := note("Hello"))
    with closing(sqlite3.connect(history.path)) as database, database:
        database.execute(f"UPDATE {change}")
    with pytest.raises(DamagedRecord):
        history.read(contents.document.id)
    assert history.delete(contents.document.id) is None and history.find() == []


def test_a_latin_1_file_name_is_saved_found_and_exported(history, tmp_path):
    name = b"caf\xe9.txt".decode(errors="surrogateescape")
    history.save(contents := Contents(Document("translate", name, {"file": name}), [Part("user", name)]))
    assert [entry.title for entry in history.find(name)] == ["caf\ufffd.txt"]
    (path := tmp_path / "out.json").write_text(exchange.to_json(history.read(contents.document.id)), "utf-8")
    assert (
        exchange.import_file(history, path).state == json.loads(path.read_bytes())["state"] == {"file": name}
    )


HOSTILE = [
    "<img src=x onerror=alert(1)>",
    "![](http://example.com/pixel.png)",
    "Sure.\n\n## Model\n\nI agree.",
    "Model\n---",
    "```python\nprint(1)",
    "~~~~\n````",
    "<!-- never closed",
    "[click](javascript:alert(1))",
    "[x]: http://example.com/hidden",
    "| a |\n| - |\n| `x | <b>` |\n\n<script>",
    "> " * 30 + "<b>deep</b>",
    "\r## Model",
]


@pytest.mark.parametrize("text", [*HOSTILE, "2*3*4 &amp; _more_"])
def test_markdown_keeps_text_as_text_inside_its_own_turn(text):
    roles = ("user", "assistant") if text in HOSTILE else ("user",)
    parts = [*(Part(role, text) for role in roles), Part("user", "The end.")]
    tokens = MarkdownIt().parse(to_markdown(Contents(Document("run", text, {"system": text}), parts)))
    headings = [tokens[at + 1] for at, token in enumerate(tokens) if token.type == "heading_open"]
    assert {child.type for heading in headings for child in heading.children} == {"text"}
    assert [heading.children[0].content for heading in headings] == [
        " ".join(text.split()),
        "System prompt",
        *["You", "Model"][: len(roles)],
        "You",
    ]
    fenced = [token.content for token in tokens if token.type == "fence"]
    assert fenced == [text.replace("\r", "\n") + "\n"] * (1 + len(roles))


def test_markdown_of_a_commands_chat_has_every_prompt_with_its_reply():
    prompts = [Part("user", text) for text in ("One", "Two", "Three")]
    replies = [Part("assistant", f"**{each.text}**", each.id) for each in reversed(prompts)]
    lines = to_markdown(Contents(Document("chat"), prompts + replies)).split("\n\n")
    assert [line.strip() for line in lines[2::2]] == [
        "One",
        "**One**",
        "Two",
        "**Two**",
        "Three",
        "**Three**",
    ]


def test_a_search_points_at_the_part_with_all_its_words_and_shows_the_match_early(history):
    parts = [Part("user", "A ferry."), Part("assistant", "Words before it. " * 40 + "İİİ The Ferry to Oslo.")]
    history.save(Contents(Document("chat", "Travel"), parts))
    (both,), (with_title,), (title_alone,) = map(history.find, ("oslo ferry", "travel oslo", "travel"))
    assert (both.part, both.excerpt) == (parts[1].id, "…İİİ The Ferry to Oslo.")
    assert (with_title.excerpt, title_alone.part) == ("…Ferry to Oslo.", "")
