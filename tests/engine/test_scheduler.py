"""Two owners, one engine."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from real_models import FLOAT32, GREEDY, SMOL, T5
from wordlathe_engine import Request, Text
from wordlathe_engine.errors import Cancelled
from wordlathe_engine.progress import Cancel
from wordlathe_engine.scheduler import Scheduler

ENDLESS = Request("Once upon a time,", GREEDY | {"min_length": 4000, "max_length": 4000})
SHORT = Request("The capital of France is", GREEDY | {"max_length": 1})


def test_jobs_share_a_model_and_another_model_waits_for_all_of_them(engine):
    scheduler = Scheduler(engine)

    def run(model, owner, settings=None):
        return list(scheduler.generate(model, SHORT, owner=owner, cancel=Cancel(), settings=settings))[-1].run

    def wait_until_queued(owner):
        while not scheduler.count(owner):
            next(writing)

    writing = scheduler.generate(SMOL, ENDLESS, owner="window", cancel=Cancel())
    next(event for event in writing if isinstance(event, Text))
    with ThreadPoolExecutor() as threads:
        assert threads.submit(run, SMOL, "server").result().outputs[0].text == " Paris"
        swap = threads.submit(run, T5, "server", FLOAT32)
        wait_until_queued("server")
        behind = threads.submit(run, SMOL, "impatient")
        wait_until_queued("impatient")
        scheduler.cancel("impatient")
        with pytest.raises(Cancelled):
            behind.result()
        assert isinstance(next(writing), Text) and engine.loaded.model.name == SMOL and not swap.done()
        scheduler.cancel("window")
        assert list(writing)[-1].run.outputs[0].stop_reason == "cancelled"
        assert swap.result().model == T5
    assert scheduler.count("window") == scheduler.count("server") == 0
