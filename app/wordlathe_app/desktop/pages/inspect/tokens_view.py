"""Tokens: the text as one tokenizer cuts it, or two side by side, and other ways to cut it."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSlider

from wordlathe_app.desktop.pages.inspect.marked_edit import MarkedEdit
from wordlathe_app.desktop.pages.inspect.token_details import TokenDetails
from wordlathe_app.desktop.pages.inspect.tokenizer_pane import TokenizerPane
from wordlathe_app.desktop.pages.inspect.trial import SegmentationTrial
from wordlathe_app.desktop.pages.inspect.view import InspectView
from wordlathe_app.desktop.pages.page import DocumentPage
from wordlathe_app.desktop.widgets.basics import (
    STRETCH,
    button,
    column,
    frame,
    icon_button,
    label,
    named,
    row,
    tooltip,
)

_STEPS = 100


class TokensView(InspectView):
    def __init__(self, page: DocumentPage, editor: MarkedEdit, first: TokenizerPane) -> None:
        super().__init__(page, editor)
        self.first = first
        self.second = second = TokenizerPane(
            page, MarkedEdit("The text, by the second tokenizer"), is_second=True
        )
        second.editor.set_read_only(True)
        self.compare = button(
            "Compare tokenizers", icon="compare", tip="Show a second tokenizer beside this one"
        )
        self.compare.setCheckable(True)
        self.twin = frame(column(second.header, second.editor, grow=second.editor))
        self.side = self.details = TokenDetails(page, first)

        self.amount_title = label()
        self.amount = named(QSlider(Qt.Orientation.Horizontal), "Segmentation")
        self.amount.setMaximum(_STEPS)
        self.amount.setFixedWidth(200)
        self.amount_text = label(role="muted")
        self.again = icon_button("regenerate", "Sample again", self._tokenize_first)
        self.generate = button("Generate from this segmentation", self.go, icon="play")
        self.stop_button = button("Stop", self.stop, icon="stop", tip="Escape")
        self.trial = SegmentationTrial(page)
        controls = row(
            self.amount_title,
            self.amount,
            self.again,
            self.amount_text,
            STRETCH,
            self.stop_button,
            self.generate,
        )
        self.below = frame(column(controls, self.trial))

        self.compare.toggled.connect(self._toggle_second)
        self.amount.valueChanged.connect(self._tokenize_first)
        self.trial.changed.connect(self._show_state)
        first.opened.connect(lambda: self.amount.setValue(0))
        for pane in (first, second):
            pane.opened.connect(partial(self._follow_lexicon, pane))
            pane.tokenized.connect(partial(self._show_tokens, pane))
            pane.editor.pointed.connect(partial(self._point, pane))
        self._show_state()

    def set_shown(self, is_shown: bool) -> None:
        super().set_shown(is_shown)
        self.compare.setVisible(is_shown)
        self.first.counts.setVisible(is_shown)
        self.twin.setVisible(is_shown and self.compare.isChecked())

    def refresh(self) -> None:
        for pane in (self.first, self.second):
            pane.follow_model()
            if pane.tokens:
                pane.editor.show_marks(pane.marks)
            else:
                pane.tokenize(self.editor.text(), self._strength() if pane is self.first else None)

    def forget(self) -> None:
        self.first.forget()
        self.second.forget()
        if self.trial.parts or self.trial.generation.is_running:
            self.trial.show_parts([])
        self._show_state()

    def go(self) -> None:
        if self.first.tokens and self.generate.isEnabled():
            self.page.banner.hide()
            self.trial.start(self.first.tokens)

    def stop(self) -> None:
        self.trial.generation.stop()
        self.first.stop()
        self.second.stop()

    def _strength(self) -> float | None:
        """To the right is always further from the usual: more dropout, or a flatter distribution."""
        amount, lexicon = self.amount.value() / _STEPS, self.first.lexicon
        return None if not (amount and lexicon) else amount if lexicon.can_merge else 1 - amount

    def _tokenize_first(self) -> None:
        self.first.forget()
        self.first.tokenize(self.editor.text(), self._strength())
        self._show_state()

    def _toggle_second(self, is_on: bool) -> None:
        self.twin.setVisible(is_on)
        if not is_on:
            self.second.follows_model = False
            self.second.close()
            self.details.show_pane(self.first)
        self._show_state()

    def follow_model(self) -> None:
        if self.is_shown:
            self.first.follow_model()
            self.second.follow_model()
        self._show_state()

    def _follow_lexicon(self, pane: TokenizerPane) -> None:
        if self.is_shown or pane is self.second:
            pane.editor.show_marks(None)
        if pane is self.details.pane:
            self.details.show_pane(pane)
        if self.is_shown:
            self.refresh()
        self._show_state()

    def _show_tokens(self, pane: TokenizerPane) -> None:
        assert pane.tokens
        if pane is self.second and pane.editor.text() != pane.tokens.text:
            pane.editor.setPlainText(pane.tokens.text)
        if self.is_shown:
            pane.editor.show_marks(pane.marks)
        if pane is self.details.pane:
            self.details.show_pane(pane)
        self._show_state()

    def _point(self, pane: TokenizerPane, character: int) -> None:
        if self.is_shown and pane.tokens and pane.tokens.ids:
            if pane is not self.details.pane:
                self.details.show_pane(pane)
            self.details.choose(pane.tokens.at(character))

    def _show_state(self) -> None:
        lexicon, loaded, strength = self.first.lexicon, self.workbench.models.loaded, self._strength()
        is_unigram = bool(lexicon and lexicon.algorithm == "unigram")
        self.amount_title.setText("Unigram sampling" if is_unigram else "BPE dropout")
        self.amount.setEnabled(bool(lexicon and lexicon.can_sample))
        self.again.setEnabled(strength is not None)
        self.amount_text.setText(
            "Off: the usual tokens" if strength is None else f"{'alpha ' * is_unigram}{strength:.2f}"
        )
        is_loaded = bool(lexicon and loaded and lexicon.name == loaded.model.name)
        is_running = self.trial.generation.is_running
        self.generate.setEnabled(is_loaded and bool(self.first.tokens and self.first.tokens.ids))
        self.generate.setToolTip(
            tooltip(
                "See whether the model minds how its prompt is cut"
                if is_loaded
                else "Needs this tokenizer's model loaded"
            )
        )
        self.generate.setVisible(not is_running)
        self.stop_button.setVisible(is_running)
        self.details.subject.setVisible(self.compare.isChecked())
