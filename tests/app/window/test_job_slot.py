import threading

import pytest

from wordlathe_app.desktop.bridge import Job
from wordlathe_app.desktop.job_slot import JobSlot
from wordlathe_engine.errors import WordlatheError


@pytest.fixture
def parts(open_window):
    app, heard = open_window(), []
    slot = JobSlot(app.workbench, app.window)
    slot.stopped.connect(lambda: heard.append("stopped"))
    slot.failed.connect(lambda error: heard.append(str(error)))
    return app, slot, heard


def until_cancelled(cancel):
    yield "begun"
    cancel.wait()
    return "the text so far"


def test_a_stopped_job_still_delivers_and_a_replaced_one_does_not(parts):
    app, slot, heard = parts
    slot.start("model", until_cancelled, on_result=lambda _: heard.append("replaced"))
    slot.start(
        "model",
        until_cancelled,
        on_events=heard.extend,
        on_result=lambda text: heard.append((text, slot.is_running)),
    )
    app.until(lambda: heard)
    slot.stop()
    assert slot.is_stopping
    app.settle()
    assert heard == ["begun", ("the text so far", False)]


def test_stopping_a_queued_job_does_not_wait_for_the_one_before(parts):
    app, slot, heard = parts
    other = app.workbench.bridge.start(Job("model", until_cancelled))
    slot.start("model", lambda _: heard.append("ran"))
    slot.stop()
    assert heard == ["stopped"] and not slot.is_running
    other.cancel.set()
    app.settle()
    assert heard == ["stopped"]


def test_a_result_can_start_the_next_job_whose_failure_is_told(parts):
    app, slot, heard = parts

    def fail(_):
        raise WordlatheError("No.")

    slot.changed.connect(lambda: heard.append(slot.is_running))
    slot.start("light", lambda _: 1, on_result=lambda _: slot.start("light", fail))
    app.settle()
    assert heard == [True, True, True, "No.", False]


def test_a_job_that_is_let_finish_is_not_cancelled_and_not_heard(parts):
    app, slot, heard = parts
    gate, cancels = threading.Event(), []
    slot.start("model", lambda cancel: (cancels.append(cancel), gate.wait()), on_result=heard.append)
    app.until(lambda: cancels)
    slot.drop(let_finish=True)
    gate.set()
    app.settle()
    assert not heard and not cancels[0].is_set()
