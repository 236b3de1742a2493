"""The history entry of a `generate` command: each prompt, with its results as branches after it."""

import time
from collections.abc import Sequence
from dataclasses import replace

from wordlathe_app.cli.recording import Recorder
from wordlathe_engine.history import Part, new_id
from wordlathe_engine.tasks import Run

_SAVE_EVERY_S = 0.5


class GenerateEntry:
    """Parts are named by their position, so that a command that carries on finds and replaces its own."""

    def __init__(self, recorder: Recorder, prompts: Sequence[Part], files: Sequence[Part]) -> None:
        self._recorder = recorder
        self._opening = [*files, *(replace(prompt, id=f"p{at}") for at, prompt in enumerate(prompts))]
        self._texts: dict[tuple[int, int], str] = {}
        self._unsaved: set[tuple[int, int]] = set()
        self._saved_at = time.monotonic()
        self.runs: dict[int, Run] = {}
        """By prompt. At first, those that the same command finished before it was cut short."""
        if earlier := recorder.earlier:
            done = {part.parent: earlier.runs[part.run] for part in earlier.parts if part.run in earlier.runs}
            self.runs = {
                at: run
                for at in range(len(prompts))
                if (run := done.get(f"p{at}"))
                and all(each.stop_reason != "cancelled" for each in run.outputs)
            }
            self._opening = []

    def begin(self) -> None:
        """Call it once the request is known to be good, so that a refusal leaves no entry."""
        if self._opening:
            self._recorder.save(self._opening)
            self._opening = []

    def append(self, prompt: int, result: int, text: str) -> None:
        self._texts[prompt, result] = self._texts.get((prompt, result), "") + text
        self._unsaved.add((prompt, result))
        if time.monotonic() - self._saved_at > _SAVE_EVERY_S:
            self._recorder.save(_result(*key, self._texts[key]) for key in sorted(self._unsaved))
            self._saved_at = time.monotonic()
            self._unsaved.clear()

    def finish(self, prompt: int, run: Run, is_thinking: bool) -> None:
        """`is_thinking` says that the prompt opened the reply's reasoning."""
        self.runs[prompt], run_id, parts = run, new_id(), []
        for result, output in enumerate(run.outputs):
            details = {"model": run.model, "stop_reason": output.stop_reason, "thinking": is_thinking}
            parts.append(replace(_result(prompt, result, output.new_text), run=run_id, details=details))
            self._unsaved.discard((prompt, result))
            self._texts.pop((prompt, result), None)
        self._recorder.save(parts, {run_id: run})


def _result(prompt: int, result: int, text: str) -> Part:
    return Part("assistant", text, f"p{prompt}", id=f"p{prompt}r{result}")
