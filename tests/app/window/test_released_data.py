"""Data folders exactly as each release wrote them. Never edit one: add another when a format changes.

0.2.0's also holds an export, and a manifest whose model files are left out.
"""

import json
import shutil
import sqlite3
import zlib
from contextlib import closing

import pytest

from real_models import DATA, SMOL
from wordlathe_engine import Finished, computer
from wordlathe_engine.history import exchange
from wordlathe_engine.history.conversation import split_attachments
from wordlathe_engine.history.store import History
from wordlathe_engine.models.library import Library
from wordlathe_engine.options.presets import Presets
from wordlathe_engine.runner import tuning

RELEASED = DATA / "released"
every_release = pytest.mark.parametrize("release", sorted(path.name for path in RELEASED.iterdir()))


@pytest.fixture
def release():
    return "0.2.0"


@pytest.fixture(autouse=True)
def released(release, home):
    shutil.copytree(RELEASED / release, home)


def stored(release, query):
    uri = f"{(RELEASED / release / 'history.sqlite3').as_uri()}?immutable=1"
    with closing(sqlite3.connect(uri, uri=True)) as database:
        return database.execute(query).fetchall()


def holds(new, old):
    """Later releases may add keys."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old, strict=True))
    return new == old


def texts(sheet):
    return [sheet.text(row) for row in range(len(sheet.sentences))]


@pytest.mark.parametrize("release", ["0.1.0"])
def test_every_page_reopens_the_work_of_0_1(open_window):
    app = open_window()
    chat = app.go("chat")
    question, reply = chat.conversation.path()
    assert question.text == "Name a colour." and len(chat.conversation.siblings(reply.id)) == 2
    assert chat.describe()[1].items() >= {"system": "Be brief.", "draft": "An unsent draft"}.items()
    assert app.go("write").editor.text() == "The capital of France is Paris. Paris is"
    compare = app.go("compare")
    assert [record["beam_size"] for record in compare.table.records() if record["text"]] == [1, 2]
    inspect = app.go("inspect")
    assert inspect.editor.text().startswith("The ferry") and inspect.phrases.lists.text == "New York City"
    assert texts(app.go("translate").sheet) == ["Das Haus ist wunderbar.", "Wir fahren im Morgengrauen."]
    assert app.workbench.preferences.get("glossaries", {}) == {"en de": "house = Villa"}
    assert app.workbench.options.generation == {"sampling_topk": 1}


def test_every_page_reopens_the_work_of_0_2(open_window, home, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    app = open_window()
    assert app.window.stack.key == "translate" and app.workbench.options.loading["compute_type"] == "float32"
    assert app.workbench.preferences.get("theme", "") == "dark"
    assert app.workbench.preferences.get("glossaries", {}) == {"en de": "house = Villa"}
    assert texts(app.go("translate").sheet) == ["Das Haus ist wunderbar.", "Wir fahren im Morgengrauen."]

    chat = app.go("chat")
    question, *rest = chat.conversation.path()
    assert split_attachments(question) == ("Name a fruit.", [("notes.txt", "The sea is grün. 猫\n")])
    assert [part.text for part in rest] == ["The sea is green.", "And another?", "The sea is green."]
    assert len(chat.conversation.siblings(question.id)) == 2 and len(chat.conversation.parts) == 7
    assert all(kept in str(chat.describe()) for kept in ("Be brief.", "An unsent draft", "later.txt"))

    write = app.go("write")
    assert write.editor.text() == "The capital of France is Paris. Paris is"
    assert [token.log_prob < 0 for token in write.sheet.current.continuation.tokens] == [True] * 4
    assert write.sheet.passage.versions[1:] == [write.sheet.current]

    cells = [(each["beam_size"], each["text"], each["chrf"]) for each in app.go("compare").table.records()]
    assert len(cells) == 4 and (2, "-tailed test,", 9.375) in cells

    inspect = app.go("inspect")
    assert inspect.editor.text() == "The ferry left New York City."
    assert inspect.phrases.lists.text == "New York City\nOslo"
    assert [result.text() for result in inspect.tokens.trial.results] == ["\n\nI ", "\n\nThe ferry"]

    def opened(title):
        (id,) = (each.id for each in app.window.sidebar.history.listings if each.title == title)
        app.window.stack.open_document(id)
        app.settle()
        assert app.window.stack.page.document.id == id
        return app.window.stack.page

    assert len(opened("Once upon").conversation.parts) == 4
    assert [part.text for part in opened("Say hello.").conversation.path()] == [
        "Say hello.",
        "Hello! How can",
    ]
    assert len(opened("Roses are").table.results) == 2
    assert texts(opened("film.srt").sheet) == ["Guten Morgen.", "Das Haus ist alt."]


@every_release
def test_every_text_and_run_is_whole_and_is_found(release):
    with History() as history:
        entries = [history.read(entry.id) for entry in history.find()]
        assert [entry.title for entry in history.find("Paris")] == [
            "The capital of France is Paris. Paris is"
        ]
    parts = [(part.id, part.text, json.dumps(part.details)) for entry in entries for part in entry.parts]
    assert sorted(parts) == sorted(stored(release, "SELECT id, text, details FROM parts"))
    runs = {id: run.to_record() for entry in entries for id, run in entry.runs.items()}
    for id, record in stored(release, "SELECT id, record FROM runs"):
        old = json.loads(zlib.decompress(record))
        assert runs[id]["prompt_ids"] == old.pop("call")["rows"][old["row"]] and holds(runs[id], old)


@every_release
def test_runs_replay(release, smol):
    with History() as history:
        runs = [run for entry in history.find() for run in history.read(entry.id).runs.values()]
    assert len(runs) == {"0.1.0": 5, "0.2.0": 16}[release] and any(run.outputs[0].candidates for run in runs)
    for run in runs[:: 1 + len(runs) // 6]:
        (again,) = (event.run for event in smol.replay(run) if isinstance(event, Finished))
        assert run.is_reproduced_by(again)


@every_release
def test_presets():
    assert Presets().default_for(SMOL).options == {"sampling_temperature": 0.3, "stop": ["\n"]}


def test_an_export_imports_as_the_chat_that_it_was(home):
    with History() as history:
        copy = history.read(exchange.import_file(history, home / "exported-chat.json").id)
        original = history.read("55017acbda50")
    assert (copy.parts, copy.runs) == (original.parts, original.runs) and len(copy.runs) == 3
    assert copy.document.state == original.document.state


def test_what_optimize_measured(monkeypatch):
    monkeypatch.setattr(computer, "fingerprint", lambda: "ae7b86dcc86375ad")
    assert [(each.model, each.tuning.threads) for each in tuning.remembered()] == [(SMOL, 2)]


def test_a_converted_model_is_installed(home):
    (manifest,) = home.glob("models/*/manifest.json")
    build = json.loads(manifest.read_bytes())["builds"]["source"]
    (folder := manifest.parent / build["folder"]).mkdir()
    for name, size in build["sizes"].items():
        (folder / name).write_bytes(b"{}".ljust(size))
    (model,) = Library().installed()
    assert (model.name, model.kind, model.precisions) == ("acme/tiny", "decoder", ("source",))
    assert (model.context_length, model.licence, model.revision[:7]) == (256, "mit", "e9a5f03")
