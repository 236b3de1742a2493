"""Collecting one result's tokens, streamed or not, into text and an `Output`."""

from wordlathe_engine.options import Values
from wordlathe_engine.options.rules import is_scored
from wordlathe_engine.sampling.formats import may_follow_a_space
from wordlathe_engine.sampling.request import Candidates, Choice, Hypothesis, TokenRequest
from wordlathe_engine.tasks.loaded_model import LoadedModel
from wordlathe_engine.tasks.run import Output, StopReason
from wordlathe_engine.text.stream import UNFINISHED, StopScanner, StreamDecoder


class OutputBuilder:
    def __init__(self, loaded: LoadedModel, request: TokenRequest, values: Values) -> None:
        self._values = values
        self._tokenizer = loaded.text.target
        self._end_ids = set(request.decoding.end_ids)
        self._echo = request.echo
        if loaded.is_decoder:
            context = request.ids
        else:
            context = request.target_prefix[len(loaded.text.forced_start) : request.hidden]
        self._decoder = StreamDecoder(self._tokenizer, context)
        self._drops_space = may_follow_a_space(values["choices"]) and not request.continued
        self._scanner = StopScanner(values["stop"])
        self.raw_ids: list[int] = []
        """Everything the model chose, end token included."""
        self._ids: list[int] = []
        self._starts: list[int] = []
        self._decoded = 0
        self._shown: list[str] = []
        self._log_probs: list[float] = []
        self._candidates: list[Candidates] = []
        self.stop_reason: StopReason | None = None

    def push(self, choice: Choice, copied: str = "") -> str:
        """Returns the text that can now be shown. `copied` stands in for an unknown token."""
        if self.stop_reason:
            return ""
        token, log_prob, candidates = choice.token, choice.log_prob, choice.candidates
        self.raw_ids.append(token)
        if token in self._end_ids:
            self.stop_reason = "end"
            if not self._values["return_end_token"]:
                return ""
        self._ids.append(token)
        self._starts.append(self._decoded)
        if log_prob is not None:
            self._log_probs.append(log_prob)
        if candidates:
            self._candidates.append(candidates)
        text = self._decoder.push(token)
        if copied:
            text = text.replace(self._tokenizer.pieces[token], copied)
        if self._drops_space and text:
            text, self._drops_space = text.removeprefix(" "), False
        self._decoded += len(text)
        shown = self._scanner.push(text)
        if self._scanner.found:
            self.stop_reason = "stop_string"
        self._shown.append(shown)
        return shown

    def finish(self, otherwise: StopReason, hypothesis: Hypothesis | None) -> tuple[str, Output]:
        """The text that was still held back, and the whole output."""
        held = self._scanner.flush()
        text = "".join(self._shown) + held
        kept = len(self._ids)
        if self._scanner.found:
            kept = sum(start < len(text) for start in self._starts)
        else:
            text += self._decoder.flush()
        echo = self._tokenizer.decode(self._echo).rstrip(UNFINISHED)
        attention = hypothesis.attention if hypothesis and self._values["return_attention"] else None
        return held, Output(
            text=echo + text,
            ids=self._echo + self._ids[:kept],
            stop_reason=self.stop_reason or otherwise,
            starts=self._starts[:kept],
            score=self._score(hypothesis) if is_scored(self._values) else None,
            log_probs=self._log_probs[:kept] or None,
            candidates=self._candidates[:kept] or None,
            attention=attention[:kept] if attention else None,
            prompt_characters=len(echo),
            prompt_tokens=len(self._echo),
        )

    def _score(self, hypothesis: Hypothesis | None) -> float | None:
        if hypothesis or not (self._scanner.found and self._log_probs):
            return hypothesis.score if hypothesis else None
        # The back end may have written on before it heard of the stop string.
        length = len(self._log_probs) + max(0, len(self._echo) - 1)
        return float(sum(self._log_probs) / length ** self._values["length_penalty"])
