"""The runner's main loop. CTranslate2 is imported only after the process has started."""

import sys
from types import ModuleType

from wordlathe_engine.child.link import Link, Returned
from wordlathe_engine.errors import WordlatheError
from wordlathe_engine.runner.faults import NATIVE_ERRORS, explain_run
from wordlathe_engine.runner.protocol import Call, Errand, Step, Stop


def serve_model(link: Link) -> None:
    # That package holds only speech models, and importing it brings in NumPy: a third of a runner's start.
    sys.modules["ctranslate2.models"] = ModuleType("ctranslate2.models")
    from wordlathe_engine.runner.native import NativeModel

    try:
        model = NativeModel(link.receive())
    except WordlatheError as error:
        link.send(error)
        return
    link.send(model.loaded)
    while True:
        message = link.receive()
        try:  # A message of any other type is a Stop that came after its call had ended.
            if isinstance(message, Call):
                link.send(model.run(message, _Reporter(link, message.lockstep)))
            elif isinstance(message, Errand):
                link.send(Returned(message.function(model, *message.arguments)))
        except WordlatheError as error:
            link.send(error)
        except NATIVE_ERRORS as error:
            link.send(explain_run(error))


class _Reporter:
    """Sends each step, and answers whether its row should end."""

    def __init__(self, link: Link, lockstep: bool) -> None:
        self._link = link
        self._lockstep = lockstep
        self._stopped = False

    def __call__(self, step: Step | None) -> bool:
        if self._stopped:
            return True
        if step:
            self._link.send(step)
        if (step and self._lockstep) or self._link.has_message():
            answer = self._link.receive()
            self._stopped = isinstance(answer, Stop)
            return self._stopped or bool(answer.end_row)
        return False
