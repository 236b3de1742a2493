"""Memory that is known beforehand."""

import re
import sys
from pathlib import Path

import pytest

from real_models import CTRANSLATE2, SMOL, T5
from wordlathe_engine import Message, Request, UsageError, WordlatheError, finish
from wordlathe_engine.models import sizes


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can reset a process's peak")
@pytest.mark.parametrize(
    ("model", "settings", "tokens", "beams"),
    [(SMOL, {}, 700, 4), (SMOL, CTRANSLATE2, 1200, 1), (SMOL, CTRANSLATE2, 500, 4), (T5, {}, 1500, 4)],
)
def test_estimates_are_within_a_quarter_of_the_peak(engine, model, settings, tokens, beams):
    finish(engine.load(model, settings | {"device": "cpu"}))
    process = Path("/proc", str(engine.pool.main.pid))
    (process / "clear_refs").write_text("5")
    for length, width in ((20, 1), (tokens, beams)):
        engine.run(Request("word " * length, {"max_length": 4, "min_length": 4, "beam_size": width}))
        peak = 1024 * int(re.search(r"VmHWM:\s+(\d+)", (process / "status").read_text())[1])
        assert engine.pool.main.backend.peak_bytes(length + 4, width) == pytest.approx(peak, rel=0.25)


@pytest.mark.parametrize(("settings", "memory"), [({}, 5 * 10**8), (CTRANSLATE2, 12 * 10**8)])
def test_the_context_is_what_this_computer_can_hold(engine, monkeypatch, settings, memory):
    monkeypatch.setattr(sizes, "total_memory", lambda: memory)
    held = finish(engine.load(SMOL, settings | {"device": "cpu"})).context_length
    assert 1000 < held < 3000
    with pytest.raises(UsageError, match=f"context holds {held:,}.*this computer's memory"):
        engine.run(Request("word " * 3000))
    with pytest.raises(UsageError, match=r"With 8 beams, memory holds \d+ tokens"):
        engine.run(Request("word " * 900, {"beam_size": 8}))
    chat = [Message(role, "word " * 400) for role in ("user", "assistant") * 4] + [Message("user", "Hi")]
    started = next(engine.generate(Request(chat)))
    assert started.prompt.left_out and len(started.prompt.ids) < held


def test_free_memory_only_decides_whether_a_job_may_start(engine, monkeypatch):
    finish(engine.load(SMOL, {"device": "cpu"}))
    for module in ("runner.memory", "backends.step.backend"):
        monkeypatch.setattr(f"wordlathe_engine.{module}.available_memory", lambda: 10**7)
    with pytest.raises(WordlatheError, match=r"10 MB is free, which is enough for [\d,]+\."):
        engine.run(Request("word " * 7000))
    assert engine.loaded.context_length == 8192
    assert len(engine.pool.main.backend.read_ahead([7] * 7000).requests[0].ids) < 250
