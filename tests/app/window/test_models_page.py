import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QLabel, QPlainTextEdit

from engine.models import tiny_models
from engine.models.fixtures import hub
from wordlathe_app.desktop.bridge import Job
from wordlathe_app.desktop.diagnostics import show_diagnostics
from wordlathe_app.desktop.pages.models import transfers
from wordlathe_engine import Request, finish
from wordlathe_engine.models import sizes
from wordlathe_engine.models.catalogue import STARTER
from wordlathe_engine.models.library import Library
from wordlathe_engine.speed import optimize
from wordlathe_engine.speed.disturbance import Disturbance

__all__ = ["hub"]


@pytest.fixture
def app(hub, open_window):
    driver = open_window()
    driver.page = driver.go("models")
    return driver


@pytest.fixture
def publish(hub, tmp_path):
    return lambda name, **config: hub.publish(name, tiny_models.checkpoint(tmp_path / name, **config))


def text_of(widget):
    return "\n".join(label.text() for label in widget.findChildren(QLabel) if label.isVisible())


def find(app, typed):
    app.page.field.setText(typed)
    app.qtbot.keyClick(app.page.field, Qt.Key.Key_Return)


def confirm(app, verb):
    app.click(verb, app.dialog())
    app.settle()


def drop(app, *paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path) for path in paths])
    how = (
        Qt.DropAction.MoveAction | Qt.DropAction.CopyAction,
        data,
        Qt.MouseButton.LeftButton,
        Qt.ShiftModifier,
    )
    for event in (QDragEnterEvent(QPointF(9, 9), *how), QDropEvent(QPointF(9, 9), *how)):
        QApplication.sendEvent(app.page, event)
        assert event.dropAction() == Qt.DropAction.CopyAction
    app.settle()


def load_a_folder(app, folder):
    app.load(str(tiny_models.preconverted(folder)), {})


def test_a_model_from_its_check_to_its_removal(app, hub, publish):
    publish("acme/tiny")
    assert (app.page.catalogue.isVisible(), hub.requests) == (True, [])
    find(app, f"{hub.url}/acme/tiny")
    app.settle()
    assert "Licence: mit" in text_of(app.page.transfers)
    assert hub.downloads("model.safetensors") == []

    app.click("Download tiny")
    app.settle()
    card = app.page.installed.cards["acme/tiny"]
    assert app.workbench.models.loaded.model.name == "acme/tiny"
    assert all(words in text_of(card) for words in ("In use", "is the original download", "KL divergence"))

    app.click(card.free)
    confirm(app, "Free")
    assert ("Freed" in text_of(card), card.free.isVisible()) == (True, False)
    app.click(card.check)
    assert "download acme/tiny again" in text_of(app.dialog())
    confirm(app, "Download")
    assert "int8 is faithful" in text_of(card.banner)

    app.click("Remove tiny")
    confirm(app, "Remove")
    assert app.workbench.models.loaded is None
    assert app.workbench.preferences.get("model", "") == ""
    assert Library().installed() == Library().unfinished() == []
    assert "No model yet" in text_of(app.page)


@pytest.mark.parametrize("width", [1280, 830])
def test_downloads_never_clip_the_lists(app, publish, width):
    publish("acme/one")
    app.page.transfers.download("acme/one")
    app.until(lambda: "acme/one" in app.page.installed.cards)
    publish("acme/two")
    app.page.transfers.check("acme/two")
    app.window.resize(width, 720)
    app.settle()
    app.qtbot.wait(50)
    assert app.window.width() == width
    for card in (app.page.installed.cards["acme/one"], *app.page.transfers.cards):
        assert card.visibleRegion().boundingRect().width() == card.width()


def test_downloads_queue_run_beside_a_generation_and_resume_after_a_restart(
    app, hub, publish, open_window, tmp_path, monkeypatch
):
    monkeypatch.setattr(transfers, "AT_ONCE", 2)
    load_a_folder(app, tmp_path / "local")
    hub.faults["model.safetensors"] = ["stall", "stall"]
    for name in ("one", "two"):
        publish(f"acme/{name}", seed=len(name) + ord(name[0]))
        app.page.transfers.download(f"acme/{name}")
    one, two = app.page.transfers.cards
    app.until(lambda: len(hub.downloads("model.safetensors")) == 2 and "B/s" in text_of(one))
    publish("acme/three")
    app.page.transfers.download("acme/three")
    app.until(lambda: "Waiting for another download" in text_of(app.page.transfers))

    runs, models = [], app.workbench.models
    models.run(
        Job("model", lambda _: models.engine.run(Request("tea", {"max_length": 3})), on_result=runs.append)
    )
    app.until(lambda: runs)
    app.click("Cancel one")
    app.until(lambda: "acme/three" in app.page.installed.cards and "is kept" in text_of(one))
    assert (one.state, two.state, models.loaded.model.name) == ("paused", "running", str(tmp_path / "local"))

    app.window.close()
    again = open_window()
    again.click("Discard two")
    confirm(again, "Discard")
    again.click("Resume one")
    again.settle()
    assert "range" in hub.downloads("model.safetensors")[-1].headers
    assert [model.name for model in Library().installed()][1:] == ["acme/one", "acme/three"]
    assert Library().unfinished() == []
    again.click("Load one")
    again.settle()
    assert again.workbench.models.loaded.model.name == "acme/one"


def test_what_cannot_work_is_refused_before_any_weights_are_fetched(app, hub, publish, monkeypatch):
    publish("acme/odd", model_type="<b>odd</b>")
    publish("acme/tiny")
    find(app, "acme/odd")
    app.settle()
    assert "<b>odd</b>" in text_of(app.page.transfers)
    app.click("Dismiss odd")
    monkeypatch.setattr(sizes, "free_disk", lambda _: 1000)
    app.page.transfers.download("acme/tiny")
    app.settle()
    assert "not enough disk space" in text_of(app.page.transfers)
    assert hub.downloads("model.safetensors") == []


def test_search_fails_politely_and_never_sends_a_token(app, hub, publish):
    find(app, "hf_" + "a" * 34)
    assert ("access token" in text_of(app.page.banner), hub.requests) == (True, [])
    hub.faults["api"] = [403]
    find(app, "tiny")
    app.settle()
    assert "Search is unavailable" in text_of(app.page.search)
    publish("acme/tiny")
    hub.listing = [{"id": "acme/tiny", "config": {"model_type": "gpt2"}, "downloads": 1234}]
    app.click("Try again")
    app.settle()
    assert "1,234 downloads" in text_of(app.page.search)
    app.click("Get acme/tiny")
    app.settle()
    assert "it fits" in text_of(app.page.transfers)


def test_dropped_folders_and_packages_are_checked_and_left_unharmed(app, tmp_path):
    load_a_folder(app, tmp_path / "local")
    folder = tiny_models.preconverted(tmp_path / "模型 é")
    drop(
        app,
        folder,
        tiny_models.argos_package(tmp_path / "en_de.argosmodel"),
        tmp_path / "local source" / "tokenizer.json",
    )
    assert "not a kind of model" in text_of(app.page.transfers)
    for name in ("模型 é", "en_de.argosmodel"):
        app.click(f"Add {name}")
    app.settle()
    assert len(app.page.installed.cards) == 3
    assert not app.page.installed.cards[str(folder)].check.isVisible()
    app.click("Remove 模型 é")
    confirm(app, "Remove")
    assert (len(app.page.installed.cards), (folder / "model.bin").exists()) == (2, True)
    assert app.workbench.models.loaded


def test_another_page_brings_a_model_forward_without_the_network(hub, open_window, publish):
    app = open_window()
    app.workbench.page_wanted.emit("models", "facebook/m2m100_418M")
    app.settle()
    wanted = app.button("Download M2M100 418M")
    assert wanted.hasFocus() and not wanted.visibleRegion().isEmpty()
    app.workbench.page_wanted.emit("models", "acme/other")
    assert (app.window.stack.page.field.text(), hub.requests) == ("acme/other", [])

    publish(STARTER)
    app.workbench.page_wanted.emit("models", STARTER)
    app.click("Download SmolLM2 360M Instruct")
    app.settle()
    assert app.workbench.models.loaded.model.name == STARTER


def test_optimizing_unloads_the_model_and_brings_it_back(app, tmp_path, monkeypatch):
    monkeypatch.setattr(Disturbance, "is_serious", lambda _: False)
    monkeypatch.setattr(optimize, "single_stream_choices", lambda *_: [("threads", 1)])
    load_a_folder(app, tmp_path / "local")
    (card,) = app.page.installed.cards.values()
    app.click(card.optimize)
    app.click("Optimize", app.dialog())
    app.until(lambda: app.workbench.models.loaded is None)
    assert not card.remove.isEnabled()
    app.click("Cancel", card)
    app.settle()
    assert "Stopped" in text_of(card) and "Optimized" not in text_of(card)
    app.click(card.optimize)
    confirm(app, "Optimize")
    assert "Optimized: " in text_of(card) and "In use" in text_of(card)


def test_diagnostics(hub, open_window, tmp_path):
    finish(Library().prepare(str(tiny_models.preconverted(tmp_path / "local"))))
    app = open_window()
    show_diagnostics(app.window, app.workbench).reject()
    window = show_diagnostics(app.window, app.workbench)
    app.settle()
    app.click("Copy", window)
    report = window.findChild(QPlainTextEdit).toPlainText()
    assert QApplication.clipboard().text() == report
    assert "ran a test model" in report and "1 installed" in report
    assert hub.requests == []
