import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QApplication

from window_driver import Driver
from wordlathe_app.desktop.about import Licences, show_about
from wordlathe_app.desktop.window import MainWindow


@pytest.fixture
def app(qtbot):
    qtbot.addWidget(window := MainWindow())
    window.show()
    return Driver(qtbot, window)


def test_about_shows_each_librarys_licence(app):
    licences = show_about(app.window, app.workbench.bridge).findChild(Licences)
    app.settle()
    assert not licences.names.findItems("pytest", Qt.MatchFlag.MatchStartsWith)
    (indirect,) = licences.names.findItems("MarkupSafe", Qt.MatchFlag.MatchStartsWith)
    licences.names.setCurrentItem(indirect)
    assert "BSD-3-Clause\n\nCopyright" in licences.text.toPlainText()


def test_about_can_be_closed_before_the_licences_are_read(app):
    show_about(app.window, app.workbench.bridge).close()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    app.settle()
    assert not app.window.findChild(Licences)
