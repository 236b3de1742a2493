"""Rough use. WORDLATHE_STRESS=20 multiplies every length by 20."""

import random
import resource
import signal
import subprocess
import sys
import time

import psutil
import pytest

from real_models import FLOAT32, GREEDY, INT8, SMOL, T5
from walker import SCALE
from wordlathe_engine.history.store import History
from wordlathe_engine.options.presets import Presets


@pytest.mark.timeout(600 * SCALE)
def test_memory_stays_level_over_many_generations_and_model_switches(app):
    page, me, sizes = app.go("write"), psutil.Process(), []
    others = set(me.children()) - {psutil.Process(app.workbench.models.engine.pool.main.pid)}
    app.set(max_length=2)
    for switch in range(1 + 3 * SCALE):
        app.load(T5 if switch % 2 else SMOL, INT8)
        for _ in range(9):
            page.take_text("translate English to German: Good day.")
            page.go()
            app.settle()
        sizes.append(me.memory_info().rss / 1e6)
        assert len(set(me.children()) - others) == 1
    assert max(sizes[len(sizes) // 2 :]) < max(sizes[: len(sizes) // 2]) + 60


WRITER = """
import itertools, json
from wordlathe_engine.history.records import Contents, Document, Part
from wordlathe_engine.history.store import History
from wordlathe_engine.options.presets import Preset, Presets

history, parts = History(), [Part("user", "whole " * 500), Part("user", "end")]
for n in itertools.count():
    history.save(kept := Contents(Document("chat", "kept"), parts))
    print(kept.document.id, flush=True)
    history.save(doomed := Contents(Document("chat", "doomed"), kept.parts))
    history.rename(doomed.document.id, "renamed")
    history.delete(doomed.document.id)
    Presets().save(Preset("Mine", {"stop": ["x" * 5000], "seed": n}))
    Presets().set_default("some/model", "Mine")
"""


def test_a_kill_during_any_write_leaves_whole_files():
    draw = random.Random(1)
    for _ in range(4 * SCALE):
        with subprocess.Popen([sys.executable, "-c", WRITER], stdout=subprocess.PIPE, text=True) as writer:
            saved = [writer.stdout.readline().strip() for _ in range(2)]
            time.sleep(draw.uniform(0, 0.05))
            writer.kill()
            saved += writer.stdout.read().split()
        with History() as history:
            assert all(len(history.read(id).parts) == 2 for id in saved)
            assert len(history.find("whole end", -1)) == len(history.find("", -1))
        assert Presets().all()[1] == [] and Presets().default_for("some/model").options["stop"] == [
            "x" * 5000
        ]


def test_a_full_disk_is_reported_and_what_was_unsaved_is_saved_later(app):
    page = app.go("write")
    limits, previous = (
        resource.getrlimit(resource.RLIMIT_FSIZE),
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN),
    )
    resource.setrlimit(resource.RLIMIT_FSIZE, (1, limits[1]))  # No file may grow.
    try:
        page.take_text("Written while the disk was full.")
        page.save()
        app.settle()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, previous)
    assert "has room" in app.window.notices.general.message.text()
    with History() as history:
        app.until(lambda: history.find("disk was full"))


def test_a_data_folder_that_cannot_be_written_still_lets_a_model_run(
    library, open_window, tmp_path, monkeypatch
):
    (tmp_path / "file").touch()  # Unlike a read-only folder, this stops root too.
    monkeypatch.setenv("WORDLATHE_HOME", str(tmp_path / "file" / "home"))
    app = open_window()
    app.workbench.models.engine.library = library
    app.load(SMOL, FLOAT32)
    app.set(max_length=1, **GREEDY)
    page = app.go("write")
    page.take_text("The capital of France is")
    page.go()
    app.settle()
    assert page.editor.text().endswith(" Paris") and "writable" in app.window.notices.general.message.text()
