"""What a run must keep of its call in order to be repeated.

On the step back end that is nothing: a result depends on its own request alone. On CTranslate2 the other
rows of a batch change what each one draws, and so does the step at which a stop string ended them.
"""

from typing import Any

from wordlathe_engine.backends.ctranslate2.call import BatchCall
from wordlathe_engine.backends.interface import Call

type RecordedCall = BatchCall


class CallRecord:
    def __init__(self, call: Call) -> None:
        self._call = call if isinstance(call, BatchCall) else None
        self._ended_rows: list[list[int]] = []

    def note_stop_string(self, row: int, result: int, tokens: int) -> None:
        if self._call:
            self._ended_rows.append([row, result, self._call.hidden + tokens - 1])

    def run_fields(self, row: int) -> dict[str, Any]:
        return {"call": self._call, "row": row, "ended_rows": self._ended_rows} if self._call else {}
