import socket
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from engine.models import tiny_models
from real_models import SMOL
from running_server import client_for
from wordlathe_app.server import access
from wordlathe_engine import finish
from wordlathe_engine.history.store import History

ASKED = [{"role": "user", "content": "What is the capital of France?"}]


@pytest.fixture(autouse=True)
def own_surroundings(monkeypatch):
    monkeypatch.delenv(access.KEY_VARIABLE, raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def open_page(app):
    page = app.go("server")
    with socket.create_server(("127.0.0.1", 0)) as free:
        page.connection.port.setValue(free.getsockname()[1])
    return page


def start(app):
    said = []
    app.workbench.status.connect(said.append)
    app.click("Start the server")
    app.until(lambda: any("http://" in line for line in said))


def beside_the_window(app, action):
    with ThreadPoolExecutor() as pool:
        work = pool.submit(action)
        app.until(work.done)
        return work.result()


def ask(app, page, model=SMOL, key=None):
    with client_for(page.connection.address.text(), key or page.connection.key) as client:
        fields = {"model": model, "messages": ASKED, "temperature": 0, "max_tokens": 8}
        return (
            beside_the_window(app, lambda: client.chat.completions.create(**fields))
            .choices[0]
            .message.content
        )


def saved():
    with History() as history:
        return [history.read(listing.id) for listing in history.find()]


def test_from_the_snippet_to_the_lens(app):
    page, loaded = open_page(app), app.workbench.models.loaded
    assert not page.serving.is_running
    start(app)
    app.press(Qt.Key.Key_Escape)
    app.until(lambda: page.example.model.currentText() == SMOL)
    app.click("Copy the snippet")
    assert page.connection.key not in page.example.code.toPlainText()
    names = {}
    code = QApplication.clipboard().text().replace("    messages=", "    max_tokens=2, messages=")
    beside_the_window(app, lambda: exec(code, names))
    names["client"].close()
    assert names["reply"].usage.completion_tokens == 2

    answer = ask(app, page)
    app.until(lambda: [each.status for each in page.recent.exchanges] == [200, 200])
    assert list(page.recent.table.cells(0)[2:4]) == [ASKED[0]["content"], answer]
    assert app.workbench.models.engine.loaded is loaded
    page.recent.table.selectRow(0)
    app.click("Stop the server")
    app.settle()

    app.click("Open in the lens")
    app.settle()
    assert app.window.stack.key == "write" and app.window.stack.page.sheet.editor.toPlainText().endswith(
        answer
    )
    app.go("server")
    app.window.stack.pages["write"].leave()
    app.settle()
    assert saved() == []
    app.click("Save to history")
    app.settle()
    (entry,) = saved()
    assert [part.text for part in entry.parts] == [ASKED[0]["content"], answer] and len(entry.runs) == 1


def test_a_new_key_holds_at_once_and_the_window_follows_a_requests_model(open_window, tmp_path):
    app = open_window()
    name = finish(
        app.workbench.models.engine.library.prepare(str(tiny_models.preconverted(tmp_path / "tiny")))
    ).name
    page = open_page(app)
    start(app)
    old = page.connection.key
    app.click("Make a new key…")
    app.click("Make a new key", app.dialog())
    app.until(lambda: page.connection.key != old)
    with pytest.raises(openai.AuthenticationError):
        ask(app, page, "tiny", old)
    ask(app, page, "tiny")
    app.until(lambda: app.workbench.models.loaded and app.workbench.models.loaded.model.name == name)
    assert page.serving.is_running, "and closing the window must end it"


def test_other_computers_are_let_in_only_after_a_warning(open_window, monkeypatch):
    app = open_window()
    page, asked = open_page(app), []

    def refuse(address, **_):
        asked.append(address[0])
        raise OSError(98, "In use")

    monkeypatch.setattr(socket, "create_server", refuse)
    for answer in ("Cancel", "Allow"):
        page.connection.shared.click()
        app.click(answer, app.dialog())
        app.click("Start the server")
        app.settle()
        assert "Choose another port" in page.banner.message.text()
    assert asked == ["127.0.0.1", "0.0.0.0"]
