"""Whatever is clicked, in whatever order. WORDLATHE_STRESS=20 multiplies every length by 20."""

import random
import socket
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from PySide6.QtWidgets import QApplication

from engine.models import tiny_models
from engine.models.fixtures import hub
from pdf_files import write_handbook
from real_models import FLOAT32, GREEDY, INT8, SMOL, T5
from walker import ANYWHERE, ON_A_PAGE, SCALE, Walker
from wordlathe_app.desktop.pages.page import DocumentPage
from wordlathe_app.desktop.theme import theme
from wordlathe_app.server import access
from wordlathe_engine import Engine, Library, Request, finish
from wordlathe_engine.history.store import History

__all__ = ["hub"]
pytestmark = pytest.mark.timeout(600 * SCALE)


@pytest.fixture(autouse=True)
def leaves_no_trace(capfd, monkeypatch):
    monkeypatch.delenv(access.KEY_VARIABLE, raising=False)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    yield
    theme().set_text_size(100)
    theme().choose("system")
    assert "Traceback" not in capfd.readouterr().err


@pytest.fixture
def files(tmp_path):
    (folder := tmp_path / "files").mkdir()
    write_handbook(folder / "handbook.pdf")
    (folder / "cases.csv").write_text("prompt;answer\nIs snow white?;yes\nIs grass red?;no\n")
    (folder / "film.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nGood day.\n")
    (folder / "note.txt").write_bytes("It’s 25°C in the café.".encode("cp1252"))
    (folder / "noise.docx").write_bytes(random.Random(0).randbytes(500))
    return folder


def use_a_free_port(app):
    with socket.create_server(("127.0.0.1", 0)) as free:
        app.workbench.preferences.set("server_port", free.getsockname()[1])


def test_a_random_walk_breaks_nothing(stocked_home, library, open_window, files):
    for model in (SMOL, T5):
        finish(library.prepare(model))
    kept = set(library.folder.iterdir())
    for seed in range(SCALE):
        app = open_window()
        app.load(SMOL, INT8)
        app.workbench.options.adopt({"max_length": 6})
        use_a_free_port(app)
        walker = Walker(app, seed, files)
        for _ in range(250):
            walker.step()
        app.window.close()
    assert set(library.folder.iterdir()) >= kept

    app = open_window()
    page = app.go("write")
    app.load(SMOL, FLOAT32)
    app.workbench.options.adopt(GREEDY | {"max_length": 1})
    page.take_text("The capital of France is")
    page.go()
    app.settle()
    assert page.editor.text().endswith(" Paris")


def test_a_walk_beside_the_servers_clients_breaks_neither(app):
    use_a_free_port(app)
    app.workbench.options.adopt({"max_length": 6})
    page, walker, asked = app.go("server"), Walker(app, 3), []
    walker.forbidden += ("Make a new key", "Stop the server")
    app.click("Start the server")
    app.until(lambda: "http://" in app.window.status.text())
    place = {"base_url": page.connection.address.text(), "trust_env": False, "timeout": 120}
    weights = ANYWHERE | {"switch_page": 20, "switch_model": 0, "kill_runner": 0}
    with (
        httpx2.Client(headers={"Authorization": f"Bearer {page.connection.key}"}, **place) as http,
        ThreadPoolExecutor(4) as clients,
    ):
        for step in range(60 * SCALE):
            if step % 5 == 0:
                body = {
                    "prompt": "The capital of France is",
                    "temperature": 0,
                    "max_tokens": 1,
                    "model": SMOL,
                }
                asked.append(clients.submit(http.post, "/completions", json=body))
            walker.step(weights)
        app.until(lambda: all(each.done() for each in asked))
    assert len({each.result().json()["choices"][0]["text"] for each in asked}) == 1


def test_a_walk_through_the_models_page_leaves_only_whole_models(hub, open_window, tmp_path):
    names = ["acme/tiny", "acme/other"]
    for seed, name in enumerate(names):
        hub.publish(name, tiny_models.checkpoint(tmp_path / name, seed))
    finish(Library().prepare(names[0]))
    app = open_window()
    app.go("models")
    walker = Walker(app, 4, left_alone=())
    walker.typed, walker.forbidden = [*names, *names, "acme", "acme/missing", "猫"], ("Optimize",)
    for _ in range(80 * SCALE):
        app.window.stack.go("models")
        walker.step(ON_A_PAGE | {"fill_in": 12})
    app.window.close()
    with Engine() as engine:
        for name in names:
            finish(engine.load(name))
            assert engine.run(Request("Hi", {"min_length": 2, "max_length": 2})).outputs[0].ids


def test_two_windows_lose_no_setting_and_revive_no_entry(stocked_home, open_window):
    draw, deleted, glossaries = random.Random(2), set(), {}
    walkers = [Walker(open_window(), seed) for seed in (1, 2)]
    for walker in walkers:
        walker.app.workbench.history.deleting.connect(deleted.add)
    for step in range(120 * SCALE):
        walker = draw.choice(walkers)
        preferences = walker.app.workbench.preferences
        walker.window.activateWindow()
        QApplication.processEvents()
        draw.choice(
            [walker.type, walker.type, walker.history, walker.history, walker.switch_page, walker.drag]
        )()
        if draw.random() < 0.2:
            glossaries |= (new := {f"en x{step}": "a = b"})
            preferences.set("glossaries", preferences.get("glossaries", {}) | new)
        if isinstance(page := walker.window.stack.page, DocumentPage):
            page.leave()
        walker.app.qtbot.wait(draw.choice([0, 20]))
    for walker in walkers:
        walker.window.close()
    with History() as history:
        kept = {history.read(entry.id).document.id for entry in history.find("", -1)}
    assert deleted and kept and not kept & deleted
    assert open_window().workbench.preferences.get("glossaries", {}) == glossaries
