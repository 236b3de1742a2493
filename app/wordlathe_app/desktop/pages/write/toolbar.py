"""The Write page's buttons."""

from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from wordlathe_app.desktop.theme import styled_size
from wordlathe_app.desktop.widgets.basics import STRETCH, XS, button, icon_button, row
from wordlathe_app.desktop.widgets.stepper import Stepper


class WriteToolbar(QWidget):
    def __init__(self, lens_toggle: QPushButton) -> None:
        super().__init__()
        self.go = button("Continue", role="primary", icon="play", tip="Ctrl+Enter")
        self.stop = button("Stop", role="primary", icon="stop", tip="Esc")
        self.regenerate = button("Regenerate", role="flat", icon="regenerate", tip="Write it again (Ctrl+R)")
        self.extend = button("Continue", role="flat", icon="play", tip="Carry on with the result")
        self.undo = icon_button("undo", "Undo (Ctrl+Z)")
        self.redo = icon_button("redo", "Redo (Ctrl+Shift+Z)")
        self.stepper = Stepper()
        self.live = button(
            "Live", role="flat", icon="live", tip="Regenerate with the same seed whenever an option changes"
        )
        self.live.setCheckable(True)
        self.open = icon_button("folder", "Open a text file (Ctrl+O)")
        self.save = icon_button("download", "Save the text (Ctrl+S)")
        self.menu = QMenu(self)
        more = icon_button("more", "More actions", menu=self.menu)
        left = (self.go, self.stop, self.regenerate, self.extend, self.undo, self.redo, self.stepper)
        self.setLayout(row(*left, STRETCH, lens_toggle, self.live, self.open, self.save, more, spacing=XS))

    def show_state(self, *, running: bool, inline: bool, has_result: bool, can_extend: bool) -> None:
        self.go.setText("Continue" if inline else "Generate")
        self.go.setAccessibleName(self.go.text())
        self.go.setVisible(not running)
        self.stop.setVisible(running)
        self.stop.setMinimumWidth(styled_size(self.go).width())
        self.regenerate.setVisible(inline)
        self.regenerate.setEnabled(has_result and not running)
        self.extend.setVisible(not inline)
        self.extend.setEnabled(can_extend and not running)
        self.stepper.setEnabled(not running)
