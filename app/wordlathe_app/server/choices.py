"""One choice of a reply, as it grows: its deltas while it streams, and its whole at the end."""

import math
import secrets
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

from wordlathe_engine.tasks import Output, Prompt
from wordlathe_engine.text import Piece, ReplyReader, Tokenizer, piece_bytes, readable

type Json = dict[str, Any]
_IMPOSSIBLE = -9999.0  # As OpenAI writes it, since JSON has no infinity.


class _Step(NamedTuple):
    start: int
    token: int
    log_prob: float
    top: list[tuple[int, float]]


class ResponseChoice(ABC):
    def __init__(self, index: int, tokenizer: Tokenizer, top: int | None) -> None:
        """`top` is how many candidates to report for each token; None reports no log-probabilities."""
        self._index, self._tokenizer, self._top = index, tokenizer, top
        self._received = 0

    def push(self, text: str) -> list[Json]:
        self._received += len(text)
        return self._deltas(text)

    def finish(self, output: Output) -> list[Json]:
        """A beam search's text comes only now. So do the log-probabilities, all in the last delta."""
        return self.push(output.new_text[self._received :]) + self._last_deltas(output)

    @abstractmethod
    def whole(self, output: Output) -> Json: ...

    @abstractmethod
    def _deltas(self, text: str) -> list[Json]: ...

    @abstractmethod
    def _last_deltas(self, output: Output) -> list[Json]: ...

    def _entry(self, finish_reason: str | None = None, logprobs: Json | None = None, **content: Any) -> Json:
        return {"index": self._index, **content, "logprobs": logprobs, "finish_reason": finish_reason}

    def _steps(self, output: Output) -> list[_Step]:
        steps = []
        for at, (start, token) in enumerate(zip(output.starts, output.new_ids, strict=True)):
            top = []
            if self._top and output.candidates:
                found = output.candidates[at]
                ranked = sorted(zip(found.ids, found.logits, strict=True), key=lambda pair: -pair[1])
                top = [(id, logit - found.log_total) for id, logit in ranked[: self._top]]
            log_prob = output.log_probs[at] if output.log_probs else -math.inf
            steps.append(
                _Step(start, token, max(log_prob, _IMPOSSIBLE), [t for t in top if t[1] > _IMPOSSIBLE])
            )
        return steps


class TextChoice(ResponseChoice):
    def __init__(self, index: int, tokenizer: Tokenizer, top: int | None, prompt: str, echo: bool) -> None:
        super().__init__(index, tokenizer, top)
        self._offset = len(prompt)
        self._echo = self._unsent = prompt if echo else ""

    def whole(self, output: Output) -> Json:
        return self._entry(_finish_reason(output), self._logprobs(output), text=self._echo + output.new_text)

    def _deltas(self, text: str) -> list[Json]:
        text, self._unsent = self._unsent + text, ""
        return [self._entry(text=text)] if text else []

    def _last_deltas(self, output: Output) -> list[Json]:
        return [self.whole(output) | {"text": ""}]

    def _logprobs(self, output: Output) -> Json | None:
        if self._top is None:
            return None
        steps, tokenizer = self._steps(output), self._tokenizer
        return {
            "tokens": [readable(tokenizer, step.token) for step in steps],
            "token_logprobs": [step.log_prob for step in steps],
            "top_logprobs": [
                {
                    readable(tokenizer, token): value
                    for token, value in [*step.top, (step.token, step.log_prob)]
                }
                for step in steps
            ],
            "text_offset": [self._offset + step.start for step in steps],
        }


class ChatChoice(ResponseChoice):
    def __init__(
        self, index: int, tokenizer: Tokenizer, top: int | None, prompt: Prompt, tools: list[str]
    ) -> None:
        super().__init__(index, tokenizer, top)
        self._reader = ReplyReader(prompt.thinking, prompt.call_syntax, tools)
        self._opening = [self._entry(delta={"role": "assistant", "content": ""})]
        self._texts: dict[str, list[str]] = {"content": [], "reasoning_content": []}
        self._calls: list[Json] = []

    def whole(self, output: Output) -> Json:
        """A call that was cut short is left out, so that all arguments parse."""
        content, reasoning = map("".join, self._texts.values())
        calls = self._calls[:-1] if self._reader.is_inside_call else self._calls
        message: Json = {"role": "assistant", "content": content or (None if calls else ""), "refusal": None}
        message |= {"reasoning_content": reasoning} if reasoning else {}
        message |= {"tool_calls": calls} if calls else {}
        return self._entry(self._finish_reason(output), self._logprobs(output), message=message)

    def _deltas(self, text: str) -> list[Json]:
        opening, self._opening = self._opening, []
        return opening + [self._take(piece) for piece in self._reader.push(text)]

    def _last_deltas(self, output: Output) -> list[Json]:
        held = [self._take(piece) for piece in self._reader.flush()]
        return [*held, self._entry(self._finish_reason(output), self._logprobs(output), delta={})]

    def _take(self, piece: Piece) -> Json:
        if piece.kind in ("answer", "reasoning"):
            field = "content" if piece.kind == "answer" else "reasoning_content"
            self._texts[field].append(piece.text)
            return self._entry(delta={field: piece.text})
        if piece.kind == "call":
            function = {"name": piece.text, "arguments": ""}
            change: Json = {"id": f"call_{secrets.token_hex(12)}", "type": "function", "function": function}
            self._calls.append(change | {"function": dict(function)})
        else:
            change = {"function": {"arguments": piece.text}}
            self._calls[-1]["function"]["arguments"] += piece.text
        return self._entry(delta={"tool_calls": [{"index": len(self._calls) - 1, **change}]})

    def _finish_reason(self, output: Output) -> str:
        reason = "length" if self._reader.is_inside_call else _finish_reason(output)
        return "tool_calls" if self._calls and reason == "stop" else reason

    def _logprobs(self, output: Output) -> Json | None:
        """Of the answer's tokens, and not those of reasoning or calls."""

        def describe(token: int, log_prob: float) -> Json:
            text, data = readable(self._tokenizer, token), piece_bytes(self._tokenizer)[token]
            return {"token": text, "logprob": log_prob, "bytes": list(data)}

        if self._top is None:
            return None
        answer, text = "".join(self._texts["content"]), output.new_text
        start = text.find(answer) if self._calls else len(text) - len(answer)
        first = max((at for at in output.starts if at <= start), default=0)
        content = [
            describe(step.token, step.log_prob) | {"top_logprobs": [describe(*each) for each in step.top]}
            for step in self._steps(output)
            if answer and first <= step.start < start + len(answer)
        ]
        return {"content": content, "refusal": None}


def _finish_reason(output: Output) -> str:
    return "length" if output.stop_reason in ("length", "context") else "stop"
