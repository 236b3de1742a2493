"""The lens itself: the selected token's candidates, redrawn as the sampling options move."""

from collections.abc import Sequence
from dataclasses import replace
from math import exp

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from wordlathe_app.desktop.bridge import ignore
from wordlathe_app.desktop.job_slot import JobSlot
from wordlathe_app.desktop.theme import theme
from wordlathe_app.desktop.widgets.basics import STRETCH, XS, ElidedLabel, M, S, button, column, label, row
from wordlathe_app.desktop.widgets.lens.bars import CandidateBars, percent, token_name
from wordlathe_app.desktop.workbench import Workbench
from wordlathe_engine.sampling import Candidates
from wordlathe_engine.tasks import (
    MOST_CHOICES,
    SAMPLER_OPTIONS,
    Continuation,
    Request,
    Run,
    chances,
    choice_chances,
    explain,
    recompute_candidates,
)
from wordlathe_engine.text import Message

_TINTED = "A stronger tint means a less likely token."
_UNTINTED = "This text has no tint, since its tokens' chances were not kept, as in a beam search."
_HINT = "Click one, or move the cursor onto it, to see its rivals."


class LensPanel(QFrame):
    branched = Signal(object)
    """A continuation that ends with the candidate the user chose."""

    def __init__(self, workbench: Workbench) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._workbench = workbench
        self._continuation, self._index = Continuation(), 0
        self._candidates: Candidates | None = None
        self._recomputing = JobSlot(workbench, self)
        self._weighing = JobSlot(workbench, self)
        self.toggle = button(
            "Lens", role="flat", icon="lens", tip="Show how likely each token was, and its rivals"
        )
        self.toggle.setCheckable(True)
        self.toggle.toggled.connect(self.setVisible)
        self.title = ElidedLabel(role="heading")
        self.summary = label(role="small", wrap=True)
        self.choices = label(role="small", wrap=True)
        self.bars = CandidateBars()
        self.bars.chosen.connect(self._branch)
        self._branch_button = button("Branch from the selected candidate", self.bars.choose_current, "link")
        self.bars.currentItemChanged.connect(lambda item: self._branch_button.setVisible(item is not None))
        top = row(self.title, STRETCH, self._branch_button)
        self.setLayout(column(top, self.summary, self.choices, self.bars, spacing=XS, margins=(M, S, M, S)))
        workbench.options.changed.connect(self._draw)
        theme().changed.connect(self._draw)
        self.clear()
        self.hide()

    @property
    def is_on(self) -> bool:
        return self.toggle.isChecked()

    def request(
        self, prompt: str | Sequence[Message], origin: Continuation, chat_template: str = ""
    ) -> Request:
        """With the user's options. Candidates are costly, so they are kept only while the lens is on."""
        state, continued = self._workbench.options, origin.continued_by(self._workbench.models.serving)
        options = state.generation
        if self.is_on and "return_logits_vocab" not in state.review.inactive:
            options["return_logits_vocab"] = True
        return Request(prompt, options, continued, chat_template, keeps_log_probs=True)

    def open_if_asked(self, run: Run) -> None:
        """The options that report on each token have nowhere else to show."""
        output = run.outputs[0]
        if output.candidates or output.attention or (output.log_probs and run.options["return_scores"]):
            self.toggle.setChecked(True)

    def clear(self, newest: Continuation | None = None) -> None:
        self._recomputing.drop()
        self._weighing.drop()
        self.choices.hide()
        self._candidates = None
        self.title.setText("Token lens")
        is_untinted = newest and newest.tokens and all(token.log_prob is None for token in newest.tokens)
        self.summary.setText(f"{_UNTINTED if is_untinted else _TINTED} {_HINT}")
        self.bars.hide()
        self._branch_button.hide()

    def show_token(self, continuation: Continuation, index: int, request: Request) -> None:
        """`request` is what `continuation` answers. It is needed only where the candidates were not kept."""
        self.clear()
        loaded, token = self._workbench.models.loaded, continuation.tokens[index]
        if loaded is None or loaded.model.name != continuation.model:
            self.summary.setText(f"Load {continuation.model} to look into this text.")
            return
        self._continuation, self._index = continuation, index
        facts = [f"Token {index + 1}: {token_name(loaded.text.target, token.id)}"]
        facts += [] if token.log_prob is None else [f"the model gave it {percent(exp(token.log_prob))}"]
        if token.attended:
            sources = (f"{token_name(loaded.text.source, id)} {weight:.0%}" for id, weight in token.attended)
            facts.append(f"attended to {', '.join(sources)}")
        self.title.setText("  —  ".join(facts))
        if choices := (token.options or request.options).get("choices"):
            self._weigh_choices(request, choices)
        if token.candidates:
            self._show(token.candidates)
            return
        if not self._workbench.models.serving:
            return
        self.summary.setText("Its candidates were not kept. Working them out again…")
        engine, asked = self._workbench.models.engine, replace(request, continued=continuation.ids[:index])
        self._recomputing.start(
            "model",
            lambda cancel: recompute_candidates(*engine.ready(), asked, cancel),
            on_result=self._show,
            on_error=lambda error: self.summary.setText(str(error)),
        )

    def _weigh_choices(self, request: Request, choices: list[str]) -> None:
        def show(found: list[tuple[str, float]]) -> None:
            self.choices.setText(
                "Choices: " + " · ".join(f"{text} {percent(share)}" for text, share in found)
            )
            self.choices.show()

        engine, asked = (
            self._workbench.models.engine,
            replace(request, options={**request.options, "choices": choices}),
        )
        if self._workbench.models.serving and len(choices) <= MOST_CHOICES:
            self._weighing.start(
                "model",
                lambda cancel: choice_chances(*engine.ready(), asked, cancel),
                on_result=show,
                on_error=ignore,
            )

    def _show(self, candidates: Candidates) -> None:
        self._candidates = candidates
        self.bars.clear()
        self._draw()
        self.bars.show()

    def _draw(self) -> None:
        loaded = self._workbench.models.loaded
        if self._candidates is None or loaded is None or loaded.model.name != self._continuation.model:
            return
        token, now = self._continuation.tokens[self._index], self._workbench.options.review.effective
        used = token.options if token.candidates else None
        written = self._continuation.ids[token.run_start : self._index]
        if "logit_bias" in self._workbench.options.review.conflicts:
            now = now | {"logit_bias": []}
        found = chances(self._candidates, now, written, used or {}, loaded.text.target)
        self.bars.show_chances(found, token.id, loaded.text.target)
        if used is None:
            is_exact = loaded.backend == "step"
            basis = (
                "Worked out again afterwards." if is_exact else "Approximate: worked out again afterwards."
            )
        elif all(used[name] == now[name] for name in SAMPLER_OPTIONS):
            basis = "As it was drawn."
        else:
            basis = "As it would be drawn with the options you have now."
        self.summary.setText(f"{basis} {explain(found, now, self._candidates.barred_share)}")

    def _branch(self, token: int) -> None:
        if loaded := self._workbench.models.loaded:
            self.branched.emit(self._continuation.branched(self._index, token, loaded))
