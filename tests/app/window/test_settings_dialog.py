import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from PySide6.QtWidgets import QComboBox

from engine.models import tiny_models
from wordlathe_app.desktop.theme import theme
from wordlathe_app.desktop.widgets.account_section import AccountSection
from wordlathe_app.desktop.widgets.folder_section import FolderSection
from wordlathe_engine import finish, paths
from wordlathe_engine.errors import Cancelled
from wordlathe_engine.models import relocation
from wordlathe_engine.models.library import Library
from wordlathe_engine.progress import Cancel

TOKEN = "hf_good"


class WhoAmI(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.server.asked += 1
        self.send_response(200 if self.headers["Authorization"] == f"Bearer {TOKEN}" else 401)
        self.end_headers()
        self.wfile.write(json.dumps({"name": "ada", "auth": {"accessToken": {"displayName": "t"}}}).encode())


@pytest.fixture(autouse=True)
def hub(tmp_path, monkeypatch):
    """With a home of its own, since signing out also clears git's credentials."""
    for name in ("HF_TOKEN", "HF_TOKEN_PATH", "HUGGING_FACE_HUB_TOKEN", "HF_HUB_OFFLINE", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)
    with HTTPServer(("127.0.0.1", 0), WhoAmI) as server:
        server.asked = 0
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
        monkeypatch.setenv("HOME", str(tmp_path))
        monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        server.shutdown()


@pytest.fixture
def tiny(tmp_path):
    return finish(Library().prepare(str(tiny_models.checkpoint(tmp_path / "tiny")), "source")).name


def settings(app):
    app.workbench.settings_wanted.emit()
    app.settle()
    return app.dialog()


def test_a_token_is_checked_stored_by_the_library_and_removed(open_window, hub, home, tmp_path):
    app = open_window()
    section = (dialog := settings(app)).findChild(AccountSection)
    assert (section.state.text(), hub.asked) == ("Not signed in.", 0)
    app.qtbot.keyClicks(section.token, "hf_wrong\r")
    app.settle()
    assert "does not accept" in section.banner.message.text() and not (tmp_path / "hf" / "token").exists()
    section.token.setText(f" {TOKEN} ")
    app.click("Sign in", section)
    app.settle()
    assert section.state.text() == "Signed in as ada." and (tmp_path / "hf" / "token").read_text() == TOKEN
    app.click("Sign out…", section)
    app.click("Sign out", app.dialog())
    app.settle()
    assert section.state.text() == "Not signed in." and not (tmp_path / "hf" / "token").exists()

    themes = dialog.findChild(QComboBox)
    themes.activated.emit(themes.findText("Dark"))
    assert theme().scheme == "dark"
    themes.activated.emit(0)
    dialog.close()
    app.window.close()
    assert not any(TOKEN.encode() in path.read_bytes() for path in home.iterdir() if path.is_file())


def test_models_move_to_another_folder_and_commands_find_them(tiny, open_window, home, tmp_path):
    app = open_window()
    app.load(tiny, {"compute_type": "float32"})
    section = (dialog := settings(app)).findChild(FolderSection)
    section.ask(elsewhere := tmp_path / "模型 é")
    app.click("Change", app.dialog())
    app.settle()
    assert section.place.text() == str(elsewhere) and not list(home.glob("models/*/manifest.json"))
    assert elsewhere in app.workbench.models.loaded.model.folder.parents
    assert [model.name for model in Library().installed()] == [tiny] and Library().folder == elsewhere
    app.click("Use the default", section)
    app.click("Change", app.dialog())
    app.settle()
    dialog.close()
    assert Library().folder == home / "models" and len(Library().installed()) == 1


def test_a_move_between_disks_that_is_stopped_changes_nothing(tiny, tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError("another disk")

    monkeypatch.setattr(Path, "hardlink_to", refuse)
    library, cancel, elsewhere = Library(), Cancel(), tmp_path / "disk"
    before = library.installed()
    work = relocation.relocate(library, elsewhere, True, cancel)
    next(work)
    cancel.set()
    with pytest.raises(Cancelled):
        finish(work)
    assert library.installed() == before and not list(elsewhere.iterdir())
    finish(relocation.relocate(library, elsewhere, True, Cancel()))
    assert paths.models_folder() == elsewhere and Library().installed() == before
