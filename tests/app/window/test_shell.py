"""History's list, each page's and chat's own setup, and text size."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from real_models import GREEDY, INT8, SMOL, T5
from wordlathe_app.desktop.theme import theme
from wordlathe_engine.history.records import Contents, Document, Part
from wordlathe_engine.history.store import History

CONTROL = Qt.KeyboardModifier.ControlModifier


def save(title, *texts, kind="chat", **state):
    parts = []
    for at, text in enumerate(texts):
        parts.append(Part("assistant" if at % 2 else "user", text, parts[-1].id if parts else None))
    with History() as history:
        history.save(contents := Contents(Document(kind, title, state), parts))
    return contents


def show(app, contents):
    app.window.stack.open_document(contents.document.id)
    app.settle()
    return app.window.stack.page


def in_use(app):
    return app.workbench.models.loaded.model.name, app.workbench.options.generation


def test_a_pinned_entry_stays_on_top(open_window):
    save("Old", "a")
    save("New", "b")
    app = open_window()
    entries = app.window.sidebar.history
    entries.list.setFocus()
    entries.list.setCurrentRow(1)
    app.press(Qt.Key.Key_P, CONTROL)
    app.settle()
    assert [entries.list.item(at).text() for at in range(2)] == ["Old (pinned)", "New"]
    app.press(Qt.Key.Key_P, CONTROL)
    app.settle()
    assert [each.title for each in entries.listings] == ["New", "Old"]


def test_a_search_result_tells_the_page_what_to_reveal(open_window, monkeypatch):
    chat = save("Travel", "Hello", "Some words. " * 50 + "The ferry leaves at nine.")
    app, revealed = open_window(), []
    monkeypatch.setattr(app.window.stack.page, "reveal", lambda *place: revealed.append(place))
    entries = app.window.sidebar.history
    entries.search.setText("FERRY")
    app.until(lambda: entries.listings[0].excerpt)
    for _ in ("closed", "open already"):
        entries.list.itemClicked.emit(entries.list.item(0))
        app.settle()
    assert revealed == [(chat.parts[1].id, ["FERRY"])] * 2


def test_a_damaged_entry_is_reported_and_left_as_it_is(open_window):
    damaged = save("Odd", "Hello", options=[1])
    app = open_window()
    page = show(app, damaged)
    assert "cannot be read" in page.banner.message.text() and page.is_blank()
    app.window.close()
    with History() as history:
        assert history.read(damaged.document.id) == damaged and len(history.find()) == 1


def test_each_page_keeps_its_model_and_each_chat_its_options_too(app, open_window):
    app.set(**(own := GREEDY | {"max_length": 3}))
    chat = app.go("chat")
    chat.composer.set_draft("Hello")
    chat.send()
    app.settle()
    app.go("compare")
    app.load(T5, INT8)
    app.workbench.options.adopt(shared := {"max_length": 6})

    app.window.stack.go("chat")
    chat.composer.set_draft("Again")
    chat.send()  # Before the chat's model is back.
    app.settle()
    assert in_use(app) == (SMOL, own) and chat.conversation.path()[-1].details["model"] == SMOL
    app.set(max_length=4)
    app.go("compare")
    assert in_use(app) == (T5, shared)
    app.go("chat")
    app.window.close()

    again = open_window()
    assert in_use(again) == (SMOL, own | {"max_length": 4})
    again.window.stack.new_document()
    assert in_use(again) == (SMOL, shared)


def test_going_to_a_page_with_another_model_does_not_stop_a_reply(app):
    app.workbench.layout.set("page_models", {"translate": T5})
    app.set(max_length=12, min_length=12)
    chat = app.go("chat")
    chat.composer.set_draft("Hello")
    chat.send()
    app.go("translate")
    assert in_use(app)[0] == T5 and chat.conversation.path()[-1].details["stop_reason"] == "length"
    app.window.header.menu.aboutToShow.emit()
    listed = dict(action.text().partition("\t")[::2] for action in app.window.header.menu.actions())
    assert listed[SMOL].startswith("135M · decoder · ") and "encoder-decoder" in listed[T5]

    app.go("models")
    app.load(SMOL, INT8)
    app.go("translate")
    assert in_use(app)[0] == SMOL, "a choice on the Models page is for the next page"
    show(app, save("Old", "Hello", model="acme/gone"))
    assert "gone, which is no longer installed" in app.window.notices.general.message.text()
    assert in_use(app)[0] == SMOL


@pytest.fixture
def usual_size_afterwards(qapp):
    yield
    theme().set_text_size(100)


def test_keys_and_the_wheel_scale_all_text_and_it_is_remembered(open_window, usual_size_afterwards):
    chat = save("Tea", "Hello")
    app = open_window()
    field = show(app, chat).composer.field
    shown = (field, app.window.status, app.window.sidebar.buttons["chat"])

    def scales():
        return {round(each.font().pointSizeF() / size, 2) for each, size in zip(shown, usual, strict=True)}

    usual = [each.font().pointSizeF() for each in shown]
    app.press(Qt.Key.Key_Plus, CONTROL)
    app.until(lambda: scales() == {1.1})
    point = field.mapTo(app.window, QPoint(9, 9))
    QTest.wheelEvent(app.window.windowHandle(), point, QPoint(0, 120), QPoint(), CONTROL)
    app.until(lambda: scales() == {1.25})
    larger = QApplication.font().pointSizeF()
    app.window.close()
    theme().set_text_size(100)
    again = open_window()
    assert QApplication.font().pointSizeF() == larger
    again.press(Qt.Key.Key_0, CONTROL)
    again.until(lambda: theme().text_scale == 1)


def test_a_note_is_not_repeated_under_several_controls(open_window):
    app = open_window()
    app.set(sampling_topk=1, sampling_temperature=2, sampling_topp=0.5, seed=3)
    rows = app.window.panel.groups[0].rows.values()
    assert [row.option.name for row in rows if not row.note.isHidden()] == ["sampling_temperature"]
    assert sum(bool(row.name.property("dimmed")) for row in rows) >= 3


def test_a_chat_shows_that_its_length_has_no_limit_until_one_is_typed(app):
    field = app.window.panel.reveal("max_length").control.beside
    assert field.text() == "No limit"
    field.selectAll()
    app.qtbot.keyClicks(field, "50\r")
    assert app.workbench.options.generation == {"max_length": 50}
