"""Two windows, or a window and a command, on one data folder."""

import json
import subprocess
import sys

import pytest

from wordlathe_app.desktop.settings import Settings
from wordlathe_engine.history.records import Contents, Document, Part
from wordlathe_engine.history.store import History
from wordlathe_engine.settings_file import SettingsFile


@pytest.fixture
def chat():
    with History() as history:
        history.save(contents := Contents(Document("chat", "Secrets"), [Part("user", "Hello")]))
    return contents.document.id


def opened(app, id):
    app.window.stack.open_document(id)
    app.settle()
    return app.window.stack.page


def test_a_slider_in_one_window_erases_nothing_that_the_other_saved(open_window, home):
    one, other = open_window(), open_window()
    for app, pair, name in ((other, "en de", "Theirs"), (one, "en fr", "Ours")):
        preferences = app.workbench.preferences
        preferences.set("glossaries", preferences.get("glossaries", {}) | {pair: "a = b"})
        app.go("inspect").phrases.lists.add(name, "New York")
    other.window.close()
    one.window.panel.reveal("sampling_topk").control.below.setValue(7)
    one.window.close()
    stored = json.loads((home / "preferences.json").read_bytes())
    assert stored["glossaries"].keys() == {"en de", "en fr"} and stored["options"] == {"sampling_topk": 7}
    assert json.loads((home / "phrase-lists.json").read_bytes())["lists"].keys() >= {"Theirs", "Ours"}


def test_an_entry_that_a_caller_never_saw_is_not_removed_and_one_that_it_removed_is(open_window, home):
    app = open_window()
    one, other = (Settings("lists", app.workbench.bridge) for _ in range(2))
    one.set("lists", mine := {"old": "x"})
    one.sync()
    other.set("lists", other.get("lists", {}) | {"theirs": "y"})
    other.sync()
    with app.qtbot.waitSignal(one.changed_elsewhere):
        one.sync()
    mine.clear()
    one.set("lists", mine | {"new": "z"})
    one.sync()
    app.settle()
    assert json.loads((home / "lists.json").read_bytes())["lists"] == {"theirs": "y", "new": "z"}


def test_processes_that_change_settings_at_once_lose_none(home):
    script = """
import pathlib, sys
from wordlathe_engine.settings_file import Change, SettingsFile
for n in range(30):
    SettingsFile(pathlib.Path(sys.argv[1])).merge([Change("lists", f"{sys.argv[2]} {n}", "x")])
"""
    writers = [subprocess.Popen([sys.executable, "-c", script, home / "a.json", name]) for name in "abc"]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert len(SettingsFile(home / "a.json").read()["lists"]) == 90


@pytest.mark.parametrize("noticed_by", ["a key", "the focus"])
def test_a_chat_deleted_elsewhere_stays_deleted_and_the_window_says_so(chat, open_window, noticed_by):
    app = open_window()
    page = opened(app, chat)
    with History() as history:
        history.delete(chat)
        if noticed_by == "a key":
            app.qtbot.keyClicks(page.composer.field, "x")
        else:
            open_window().window.close()
            app.window.activateWindow()
        app.until(lambda: page.document.id != chat)
        app.settle()
        assert "“Secrets” was deleted" in app.window.notices.general.message.text() and page.is_blank()
        app.window.close()
        assert history.find() == []


def test_undo_brings_back_the_last_keys_and_the_pin_and_saving_goes_on(chat, open_window):
    app = open_window()
    page, entries = opened(app, chat), app.window.sidebar.history
    pin, *_, delete = entries.list.actions()
    pin.trigger()
    app.qtbot.keyClicks(page.composer.field, "a")
    delete.trigger()
    app.settle()
    app.click("Undo", app.window.notices)
    app.settle()
    app.qtbot.keyClicks(opened(app, chat).composer.field, "b")
    app.window.close()
    with History() as history:
        document = history.read(chat).document
    assert document.pinned and document.state["draft"] == "ab"
