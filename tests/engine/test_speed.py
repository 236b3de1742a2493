import json
import random
import subprocess
import sys
import time

import psutil
import pytest

from engine.models import tiny_models
from real_models import SMOL, T5
from wordlathe_engine import Engine, WordlatheError, computer, finish
from wordlathe_engine.backends.ctranslate2.survey import CpuSurvey
from wordlathe_engine.errors import Cancelled
from wordlathe_engine.models.library import Library
from wordlathe_engine.progress import Cancel
from wordlathe_engine.runner import tuning
from wordlathe_engine.runner.tuning import Tuning
from wordlathe_engine.speed import contest, optimize
from wordlathe_engine.speed.contest import TimedRunners, agrees, time_in_turns
from wordlathe_engine.speed.disturbance import Disturbance
from wordlathe_engine.speed.timing import OutOfTime, Workload, time_request

ON_CTRANSLATE2 = {"device": "cpu", "backend": "ctranslate2"}


@pytest.fixture
def tiny(tmp_path):
    return finish(Library().prepare(str(tiny_models.preconverted(tmp_path / "tiny"))))


def simulated_trial(slowness, noise, seed):
    """On a computer that slows or quickens as it goes, with the odd long hiccup."""
    chance, clock = random.Random(seed), [1.0]
    drift = chance.uniform(0.98, 1.02)

    def seconds(factor):
        clock[0] *= drift
        return factor * clock[0] * chance.lognormvariate(0, noise) * (1.6 if chance.random() < 0.03 else 1)

    return time_in_turns(lambda: seconds(1), lambda _: seconds(slowness))[0]


def test_noise_hardly_ever_crowns_a_loser_and_seldom_hides_a_winner():
    def wins(slowness):
        return sum(simulated_trial(slowness, 0.1, seed) == "faster" for seed in range(1000))

    assert wins(1.1) <= 2
    assert wins(1.0) <= 40
    assert wins(0.75) >= 900


def test_a_slow_challenger_gets_one_round_with_a_limit():
    limits = []

    def eight_times_slower(limit_s):
        limits.append(limit_s)
        raise OutOfTime

    assert time_in_turns(lambda: 2.0, eight_times_slower) == ("much slower", None)
    assert limits == [5.0]


def test_work_is_exact_and_is_abandoned_at_its_limit(smol, t5):
    for engine in (smol, t5):
        loaded, pool = engine.ready()
        workload = Workload(loaded.model, loaded.text)
        list(pool.main.ready())
        assert len(workload.prompt(20)) == 20
        assert time_request(pool, workload.request(20, 3, samples=2), Cancel()).tokens == 6
        with pytest.raises(OutOfTime):
            time_request(pool, workload.request(20, 250), Cancel(), limit_s=0.01)


@pytest.mark.parametrize("name", [SMOL, T5])
def test_real_settings_agree_and_damaged_results_do_not(library, name):
    search = optimize._Search(finish(library.prepare(name, "int8")), 60, Cancel())
    other = search._start_runners(Tuning(instruction_set="GENERIC"))
    try:
        search._calibrate()
        other.start(search._warm_up)
        reference = search._reference
        assert agrees(reference, other.log_probs(*search._scored))
    finally:
        other.close()
        search.champion.close()
    assert not agrees(reference, [value - 0.5 for value in reference])
    assert not agrees(reference, [float("nan"), *reference[1:]])


@pytest.mark.parametrize("room", [1, 8])
def test_the_winner_is_sound_remembered_and_used(tiny, monkeypatch, room):
    """The runners are real. Their clocks are not, since a test cannot know what is fast here."""
    choices = [
        ("back_end", "oneDNN"),
        ("instruction_set", "AVX9"),
        ("threads", 1),
        ("instruction_set", "GENERIC"),
    ]
    timed, scored, most_alive = TimedRunners.seconds, TimedRunners.log_probs, []
    others = len(psutil.Process().children())

    def seconds(self, call, limit_s=None):
        timed(self, call)
        most_alive.append(len(psutil.Process().children()) - others)
        return 0.5 ** sum(map(bool, (self.tuning.back_end, self.tuning.threads, self.tuning.instruction_set)))

    def log_probs(self, *text):
        return [value - bool(self.tuning.back_end) for value in scored(self, *text)]

    monkeypatch.setattr(TimedRunners, "seconds", seconds)
    monkeypatch.setattr(TimedRunners, "log_probs", log_probs)
    monkeypatch.setattr(contest, "ROUNDS", 2)
    monkeypatch.setattr(Disturbance, "is_serious", lambda _: False)
    monkeypatch.setattr(optimize, "single_stream_choices", lambda *_: choices)
    monkeypatch.setattr(optimize, "cpu_backend", lambda *_: "ctranslate2")
    monkeypatch.setattr(optimize, "room_for_replicas", lambda _: room)
    monkeypatch.setattr(computer, "physical_cores", lambda: 2)
    result = finish(optimize.find_fastest(tiny, 600))
    outcomes = ["changes the results", "does not run", "faster", "faster", "no clear gain"]
    assert [trial.outcome for trial in result.trials] == outcomes[: 4 + (room > 1)]
    assert "Auto now uses 1 thread, GENERIC" in result.summary
    assert max(most_alive) <= room
    assert len(psutil.Process().children()) == others

    with Engine() as engine:
        assert finish(engine.load(tiny.name, ON_CTRANSLATE2)).threads == 1
        assert psutil.Process(engine.pool.main.pid).environ()["CT2_FORCE_CPU_ISA"] == "GENERIC"
        assert finish(engine.load(tiny.name, ON_CTRANSLATE2 | {"intra_threads": 3})).threads == 3


@pytest.mark.parametrize("winner", ["step", "ctranslate2"])
def test_the_back_ends_race_and_auto_takes_the_winner(tiny, monkeypatch, winner):
    monkeypatch.setattr(TimedRunners, "seconds", lambda self, *_: 1 if self.tuning.library == winner else 2)
    monkeypatch.setattr(contest, "ROUNDS", 2)
    monkeypatch.setattr(Disturbance, "is_serious", lambda _: False)
    monkeypatch.setattr(computer, "physical_cores", lambda: 1)
    monkeypatch.setattr(optimize, "single_stream_choices", lambda *_: [])
    assert finish(optimize.find_fastest(tiny, 600)).tuning.library == winner
    with Engine() as engine:
        assert finish(engine.load(tiny.name, {"device": "cpu"})).backend == winner


def test_cancelling_or_running_out_of_time_remembers_nothing(tiny, monkeypatch):
    monkeypatch.setattr(optimize, "single_stream_choices", lambda *_: [("threads", 1)])
    before, cancel = set(psutil.Process().children()), Cancel()
    with pytest.raises(WordlatheError, match="too few"):
        finish(optimize.find_fastest(tiny, 0.001))
    with pytest.raises(Cancelled):
        for progress in optimize.find_fastest(tiny, cancel=cancel):
            if progress.stage.startswith("Trying"):
                cancel.set()
    assert tuning.remembered() == []
    assert set(psutil.Process().children()) == before


def test_a_busy_computer_is_noticed_and_teaches_nothing(tiny, monkeypatch):
    monkeypatch.setattr(computer, "logical_cores", lambda: 2)
    disturbance = Disturbance()
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
        try:
            with disturbance.watching([]):
                time.sleep(1)
        finally:
            busy.kill()
    assert disturbance.is_serious()
    monkeypatch.setattr(Disturbance, "is_serious", lambda _: True)
    monkeypatch.setattr(optimize, "single_stream_choices", lambda *_: [("threads", 1)])
    with pytest.raises(WordlatheError, match="too busy"):
        finish(optimize.find_fastest(tiny))
    assert tuning.remembered() == []


def test_what_is_tried(monkeypatch):
    monkeypatch.setattr(computer, "physical_cores", lambda: 8)
    monkeypatch.setattr(computer, "logical_cores", lambda: 16)
    monkeypatch.setenv("CT2_USE_MKL", "1")
    cpu = CpuSurvey("4", [], ["AVX", "AVX2", "AVX512"], "AVX2", {"int8": "MKL"})
    assert [value for _, value in optimize.single_stream_choices(cpu, "int8")] == [4, 2, 1, 16, "AVX512"]


def test_tuning_is_lent_to_like_models_on_this_computer_only(tiny, tmp_path, monkeypatch):
    twin = finish(Library().prepare(str(tiny_models.preconverted(tmp_path / "twin"))))
    tuning.remember(tiny, "auto", Tuning(threads=3))
    assert tuning.tuning_for(twin, "int8_float32") == Tuning(threads=3)
    assert tuning.tuning_for(tiny, "float32") == Tuning()
    tuning.remember(tiny, "int8", Tuning(back_end="MKL"))
    assert (tuning.tuning_for(tiny, "auto").back_end, tuning.tuning_for(twin, "auto")) == ("MKL", Tuning())
    with monkeypatch.context() as elsewhere:
        elsewhere.setattr(computer, "processor_name", lambda: "Another processor")
        assert tuning.tuning_for(tiny, "auto") == Tuning()
        tuning.remember(tiny, "auto", Tuning(threads=5))
    assert tuning.tuning_for(tiny, "auto") == Tuning(back_end="MKL")


def test_tuned_replicas_size_the_crew(tiny, monkeypatch):
    monkeypatch.setattr("wordlathe_engine.runner.pool.physical_cores", lambda: 8)
    monkeypatch.setattr("wordlathe_engine.runner.pool.room_for_replicas", lambda _: 8)

    def job(runner):
        yield runner.load.threads
        yield None

    for replicas, threads in ((0, 2), (2, 4), (1, 8)):
        tuning.remember(tiny, "auto", Tuning(replicas=replicas))
        with Engine() as engine:
            finish(engine.load(tiny.name, ON_CTRANSLATE2))
            assert set(engine.pool.spread([job] * 8, is_long=True)) == {threads}


def test_a_damaged_or_newer_tuning_file_is_survived(tiny, home):
    file = home / "tuning.json"
    for content in (
        "{",
        "[]",
        json.dumps({"format": 1, "computers": {computer.fingerprint(): [{"tuning": 1}]}}),
    ):
        file.write_text(content)
        assert tuning.tuning_for(tiny, "auto") == Tuning()
    file.write_text(newer := '{"format": 2}')
    assert tuning.tuning_for(tiny, "auto") == Tuning()
    with pytest.raises(WordlatheError, match="newer Wordlathe"):
        finish(optimize.find_fastest(tiny))
    assert file.read_text() == newer
