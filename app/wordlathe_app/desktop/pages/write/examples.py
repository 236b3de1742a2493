"""The empty state: a few prompts to try."""

from functools import partial

from PySide6.QtCore import Signal

from wordlathe_app.desktop.widgets.basics import button, clear_layout, column
from wordlathe_app.desktop.widgets.empty_state import EmptyState

_TO_CONTINUE = (
    "The lighthouse keeper opened the door and found",
    "Three things to know before you bake bread:\n1.",
    'def is_prime(n):\n    """',
)
_TO_ANSWER = (
    "translate English to German: The library closes at six.",
    "translate English to French: Where is the station?",
)


class Examples(EmptyState):
    chosen = Signal(str)

    def __init__(self) -> None:
        self._list = column()
        super().__init__("Start a text", "", self._list)
        self._continues: bool | None = None

    def offer(self, continues: bool) -> None:
        if continues == self._continues:
            return
        self._continues = continues
        self.explanation.setText(
            "Type a beginning above and the model carries on from it. Or try one of these:"
            if continues
            else "This model reads the text above and writes its answer below. With a T5 model, try:"
        )
        clear_layout(self._list)
        for text in _TO_CONTINUE if continues else _TO_ANSWER:
            self._list.addWidget(button(" ".join(text.split()), partial(self.chosen.emit, text)))
