"""Showing what of the attached files a question was sent with."""

from collections import defaultdict
from functools import partial

from PySide6.QtWidgets import QWidget

from wordlathe_app.desktop.pages.chat.tray import chip, shortened
from wordlathe_app.desktop.widgets.basics import STRETCH, XS, Action, M, button, column, named, row
from wordlathe_app.desktop.widgets.dialogs import show_text
from wordlathe_engine.attachments import sent_with
from wordlathe_engine.history import Part


def sources_of(question: Part) -> QWidget | None:
    """A line for each file, with the place of each passage. A click shows the text."""
    wholes, passages = sent_with(question)
    if not (wholes or passages):
        return None
    widget, lines = QWidget(), column(spacing=XS)

    def opening(title: str, explanation: str, text: str) -> Action:
        return partial(show_text, widget, title, explanation, text)

    for name, text in wholes:
        show = opening(name, "Sent whole, as part of this message.", text)
        lines.addLayout(row(chip(shortened(name), show, "file", name), STRETCH))
    by_file = defaultdict[str, dict[str, list[str]]](dict)
    for label, text in sorted(passages, key=lambda passage: (len(passage[0]), passage[0])):  # By number.
        name, _, place = label.rpartition(", ")
        by_file[name].setdefault(place, []).append(text)
    for name, places in by_file.items():
        texts = {place: "\n\n".join(found) for place, found in places.items()}
        whole = "\n\n".join(f"[{place}]\n{text}" for place, text in texts.items())
        explanation = "The file is too long to send whole. This is what the model read of it."
        line = row(chip(shortened(name), opening(name, explanation, whole), "file", name), spacing=M)
        for at, (place, text) in enumerate(texts.items()):
            unit, _, number = place.partition(" ")
            title = f"{unit}{'s' * (len(texts) > 1)} {number}" if at == 0 else number
            show = opening(f"{name}, {place}", "Sent as part of this message.", text)
            line.addWidget(named(button(title, show, "link", tip=f"{text[:300]}…"), f"{name}, {place}"))
        line.addStretch(1)
        lines.addLayout(line)
    widget.setLayout(lines)
    return widget
