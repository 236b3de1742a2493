"""The step back end's half in the runner."""

from collections.abc import Generator, Iterator, Sequence

import numpy as np

from wordlathe_engine.backends.interface import BackendUnusable, Channel, Load, Loaded, TokenWindow
from wordlathe_engine.backends.step.attention import Extension
from wordlathe_engine.backends.step.call import StepCall
from wordlathe_engine.backends.step.decoder import Decoder
from wordlathe_engine.backends.step.layout import read_layout
from wordlathe_engine.backends.step.loop import Loop
from wordlathe_engine.backends.step.self_check import check_kernels
from wordlathe_engine.backends.step.state import AttentionState, shared_length
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.sampling.rules import log_total

_SHORT_PASSAGES_TOKENS = 256


class StepModel:
    def __init__(self, load: Load, loaded_bytes: int) -> None:
        layout = read_layout(load.model.folder)
        assert layout
        try:
            check_kernels(layout.is_int8)
            self._decoder = Decoder(load.model.folder, layout, load.threads)
        except WordlatheError:
            raise
        except Exception as error:  # ONNX Runtime's own errors have no base class but this.
            raise BackendUnusable(self.explain(error).cause, "Choose the ctranslate2 back end.") from error
        self.loaded = Loaded("cpu", "int8_float32" if layout.is_int8 else "float32")
        state_bytes = (load.memory_bytes or 2**62) - loaded_bytes
        self._loop = Loop(self._decoder, load, state_bytes)

    def start(self, call: StepCall, channel: Channel) -> None:
        self._loop.start(call.requests, channel)

    def advance(self) -> bool:
        try:
            return self._loop.advance()
        except Exception as error:
            self._loop.fail_all(self.explain(error))
            return False

    def explain(self, error: Exception) -> WordlatheError:
        if isinstance(error, MemoryError) or "bad_alloc" in str(error) or "to allocate" in str(error):
            return WordlatheError(
                "The model ran out of memory.", "Close other programs, or choose a smaller model."
            )
        return WordlatheError(
            f"The step back end failed: {str(error).rstrip('.')}.",
            "Try again, or choose the ctranslate2 back end.",
        )

    def read(self, passages: Sequence[TokenWindow]) -> Iterator[tuple[int, np.ndarray]]:
        """Short passages go side by side. Their state is their own, so calls may run in between."""
        waiting, state = list(enumerate(passages)), AttentionState(self._decoder.layout)
        while waiting:
            count = max(1, _SHORT_PASSAGES_TOKENS // max(len(passage.ids) for _, passage in waiting[:32]))
            batch, waiting = waiting[: min(count, 32)], waiting[min(count, 32) :]
            longest = max(len(passage.ids) for _, passage in batch)
            state.reserve(len(batch), longest)
            # Such as the context of several wordings, which is then read once.
            known = min(
                min([shared_length(state.tokens[slot], np.array(ids)), *wanted[:1]])
                for slot, (_, (ids, wanted)) in enumerate(batch)
            )
            for start in range(known, longest, self._decoder.chunk):
                parts = {
                    number: Extension(
                        slot,
                        start,
                        np.array(ids[start : start + self._decoder.chunk], np.int64),
                        [place - start for place in wanted if start <= place < start + self._decoder.chunk],
                    )
                    for slot, (number, (ids, wanted)) in enumerate(batch)
                    if start < len(ids)
                }
                table = self._decoder.extend(state, list(parts.values()))
                for line in table:
                    line -= log_total(line)
                for number, part in parts.items():
                    yield number, table[: len(part.wanted)]
                    table = table[len(part.wanted) :]

    def score(
        self, passages: Sequence[TokenWindow], source: list[int] | None
    ) -> Generator[None, None, list[list[float]]]:
        scores: list[list[float]] = [[] for _ in passages]
        for number, lines in self.read([TokenWindow(ids[:-1], wanted) for ids, wanted in passages]):
            (ids, wanted), done = passages[number], len(scores[number])
            scores[number] += [float(line[ids[wanted[done + at] + 1]]) for at, line in enumerate(lines)]
            yield
        return scores
