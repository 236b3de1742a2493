"""The first start, the options panel, presets, and what every page owes its users."""

import json

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QAbstractSpinBox,
    QComboBox,
    QHeaderView,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QScrollBar,
    QTabBar,
    QTextEdit,
    QWidget,
)

from real_models import FLOAT32, INT8, SMOL, SMOL_360, T5
from wordlathe_app.desktop.page_list import PAGES
from wordlathe_app.desktop.theme import colour, theme
from wordlathe_engine.options import OPTIONS
from wordlathe_engine.options.presets import Presets


def test_the_first_start_offers_the_starter_with_progress_and_cancel(open_window):
    app = open_window()
    assert app.window.stack.is_welcoming
    app.click("Download SmolLM2 360M Instruct")
    assert app.workbench.models.wanted == SMOL_360
    app.click("Cancel")
    app.settle()
    assert app.window.stack.is_welcoming and not app.window.notices.model.isVisible()
    assert app.workbench.models.installed == []


def test_a_typed_folder_ends_the_welcome_and_a_bad_one_says_why(open_window, smol):
    app = open_window()
    field = app.window.stack.currentWidget().findChild(QLineEdit)
    app.qtbot.keyClicks(field, "/no/such/folder\r")
    app.settle()
    assert "/no/such/folder" in app.window.notices.model.message.text() and field.text() == "/no/such/folder"
    field.setText(str(smol.loaded.model.folder))
    app.click("Get it")
    app.settle()
    assert not app.window.stack.is_welcoming and "CPU · float32" in app.window.header.in_use.text()


def test_a_later_start_needs_no_network(app, open_window, monkeypatch):
    app.window.close()
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert open_window().workbench.models.loaded.model.name == SMOL


def test_every_option_has_a_control_that_sets_marks_and_resets_it(open_window):
    app = open_window()
    state = app.workbench.options
    for name, option in OPTIONS.items():
        row = app.window.panel.reveal(name)
        widget = row.control.widgets[0]
        if name == "json_schema":  # Its editor has tests of its own.
            state.set({name: "{}"})
        elif isinstance(widget, QAbstractSpinBox):
            widget.stepUp() if widget.value() < widget.maximum() else widget.stepDown()
        elif isinstance(widget, QAbstractButton):
            widget.click()
        elif isinstance(widget, QComboBox):
            widget.setCurrentIndex(1)
        else:
            app.qtbot.keyClicks(widget, "1\r" if isinstance(widget, QLineEdit) else "word")
        assert state.review.is_changed(name) and row.name.text() == f"{option.label} •"
        row.reset.click()
        assert state.generation == state.loading == {} and row.name.text() == option.label


def test_temperature_under_top_k_one_says_it_has_no_effect_and_offers_the_mend(app):
    top_k, temperature = (app.window.panel.reveal(name) for name in ("sampling_topk", "sampling_temperature"))
    top_k.control.below.setValue(1)
    app.qtbot.keyClick(temperature.control.below, Qt.Key.Key_Right)
    assert "No effect while top-k is 1" in temperature.note.text() and temperature.name.property("dimmed")
    app.click(temperature.mend)
    assert not temperature.note.isVisible() and app.workbench.options.generation == {
        "sampling_temperature": 0.75
    }


def test_searching_options_and_reloading_with_new_settings(app):
    panel = app.window.panel
    app.qtbot.keyClicks(panel.search, "compute-type")
    (row,) = (row for group in panel.groups for row in group.rows.values() if row.isVisible())
    row.control.beside.setCurrentText("float32")
    app.click(panel.reload)
    app.settle()
    assert "float32" in app.window.header.in_use.text() and not panel.reload.isVisible()


def test_presets_are_chosen_saved_and_become_a_models_default(app):
    bar = app.window.panel.presets
    bar.box.activated.emit(bar.box.findText("Creative"))
    assert (app.workbench.options.generation["sampling_temperature"], bar.box.currentText()) == (
        1.1,
        "Creative",
    )
    app.set(max_length=9)
    assert bar.current is None
    bar.menu.aboutToShow.emit()
    bar.menu.actions()[0].trigger()
    app.answer("Mine")
    app.until(lambda: bar.box.currentText() == "Mine")
    bar.menu.aboutToShow.emit()
    bar.menu.actions()[1].trigger()
    app.settle()
    assert Presets().default_for(SMOL).name == "Mine"
    app.load(T5, FLOAT32)
    app.workbench.options.adopt({})
    app.load(SMOL, INT8)
    assert bar.box.currentText() == "Mine"


def test_every_page_fits_names_its_controls_and_shows_only_plain_labels(app):
    controls = (
        QAbstractButton,
        QAbstractSlider,
        QAbstractSpinBox,
        QComboBox,
        QLineEdit,
        QPlainTextEdit,
        QTextEdit,
        QAbstractItemView,
    )
    for entry in PAGES:
        app.go(entry.key)
        assert (
            app.window.minimumSizeHint().width() <= 1280 and app.window.minimumSizeHint().height() <= 690
        ), entry.key
        for widget in (widget for widget in app.window.findChildren(QWidget) if widget.isVisible()):
            is_inner_part = isinstance(widget, QScrollBar | QHeaderView) or isinstance(
                widget.parent(), (*controls, QTabBar)
            )
            if isinstance(widget, controls) and not is_inner_part:
                assert widget.accessibleName() or widget.text(), (entry.key, widget)
            if isinstance(widget, QLabel) and widget.text():
                assert widget.textFormat() == Qt.TextFormat.PlainText, (entry.key, widget.text())


def test_a_page_with_everything_open_still_fits_a_720_pixel_screen(app):
    def least_height():
        app.window.stack.page.banner.show_notice("Something worth saying. " * 6)
        app.settle()
        return app.window.minimumSizeHint().height()

    app.set(max_length=4, min_length=4)
    chat = app.go("chat")
    chat.composer.set_draft("Hello")
    chat.send()
    app.settle()
    app.click(chat.setup.toggle)
    app.click(chat.lens.toggle)
    chat.transcript.asked.token_selected.emit(chat.conversation.path()[-1].id, 1)
    assert least_height() <= 690 and chat.lens.bars.isVisible()

    write = app.go("write")
    app.set(num_hypotheses=2)
    write.take_text("Hello")
    app.click(write.lens.toggle)
    write.go()
    app.settle()
    write.sheet.results.cards[0].overlay.select(1)
    assert least_height() <= 690 and write.lens.bars.isVisible()

    compare = app.go("compare")
    for name in ("seed", "sampling_topk", "sampling_topp"):
        compare.form.add_axis(name)
    assert least_height() <= 690

    inspect = app.go("inspect")
    inspect.switch.setCurrentIndex(2)
    inspect.take_text("The ferry left.")
    inspect.phrases.go()
    assert least_height() <= 690 and inspect.phrases.tree.tree


def test_tab_goes_from_the_sidebar_through_the_page_to_the_options_and_round(app):
    window = app.window
    for entry in PAGES:
        app.go(entry.key)
        window.sidebar.buttons[entry.key].setFocus()
        regions = []
        while not regions or window.focusWidget() is not window.sidebar.buttons[entry.key]:
            app.press(Qt.Key.Key_Tab)
            parts = (window.sidebar, window.header, window.stack, window.panel)
            regions += [at for at, part in enumerate(parts) if part.isAncestorOf(window.focusWidget())]
            assert len(regions) < 100, f"{entry.key} traps the focus"
        onward = regions[regions.index(1) :]
        assert 2 in onward and onward[: onward.index(0)] == sorted(onward[: onward.index(0)]), entry.key


def test_the_theme_changes_at_once_and_is_remembered(open_window):
    app = open_window()
    light = app.window.grab().toImage().pixelColor(640, 100)
    app.workbench.preferences.set("theme", "dark")
    app.window.close()
    assert open_window().window.grab().toImage().pixelColor(640, 100) == colour("page") != light
    theme().choose("system")


def test_damaged_files_are_kept_and_reported(open_window, home):
    home.mkdir()
    (home / "preferences.json").write_text("{")
    (home / "window.json").write_text(json.dumps({"page": 7, "geometry": "zz", "from a newer release": 1}))
    (home / "history.sqlite3").write_bytes(b"x" * 5000)
    app = open_window()
    assert (home / "preferences.damaged.json").read_text() == "{"
    app.click("Rescue what can be read")
    app.window.close()
    assert [path.read_bytes() for path in home.glob("history-damaged-*")] == [b"x" * 5000]
    assert json.loads((home / "window.json").read_text())["from a newer release"] == 1
