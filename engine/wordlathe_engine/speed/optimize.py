"""Finding the fastest CPU settings for a model, one setting at a time."""

import os
import platform
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from wordlathe_engine import computer
from wordlathe_engine.backends.choice import cpu_backend
from wordlathe_engine.backends.ctranslate2.survey import CpuSurvey, survey_cpu
from wordlathe_engine.errors import Cancelled, UsageError, WordlatheError
from wordlathe_engine.models.model import Model
from wordlathe_engine.models.text_files import read_profile
from wordlathe_engine.progress import Cancel, Progress, Work
from wordlathe_engine.runner import tuning
from wordlathe_engine.runner.pool import LARGEST_CREW, room_for_replicas
from wordlathe_engine.runner.tuning import VARIABLES, Tuning
from wordlathe_engine.speed.contest import GIVE_UP_AT, Outcome, TimedRunners, agrees, time_in_turns
from wordlathe_engine.speed.disturbance import Disturbance
from wordlathe_engine.speed.timing import Workload

BUDGET_S = 180
ROUND_S = 0.6
_READ_PER_WRITTEN = 4
_FEWEST_WRITTEN, _MOST_WRITTEN = 4, 64
_SCORED_TOKENS = 96
_START_ALLOWANCE_S = 10  # MKL packs the weights as it loads them.
_INCONCLUSIVE: dict[Outcome, str] = {
    "disturbed": "Other programs disturbed",
    "out of time": "Time ran out for",
}


@dataclass(frozen=True)
class Trial:
    setting: str
    value: int | str
    outcome: Outcome
    speed_up: float | None
    """Over the best settings until then."""

    def describe(self) -> str:
        return _describe(self.setting, self.value)


@dataclass(frozen=True)
class Optimized:
    model: str
    compute_type: str
    tuning: Tuning
    trials: list[Trial]

    @property
    def summary(self) -> str:
        gains = [
            f"{trial.describe()} ({trial.speed_up:.2f} times as fast"
            f"{' on long jobs' if trial.setting == 'replicas' else ''})"
            for trial in self.trials
            if trial.outcome == "faster"
        ]
        outcomes = [trial.outcome for trial in self.trials]
        gaps = [
            f"{cause} {outcomes.count(outcome)} of {len(outcomes)} trials."
            for outcome, cause in _INCONCLUSIVE.items()
            if outcome in outcomes
        ]
        found = (
            f"Gains: {', then '.join(gains)}. Auto now uses {self.tuning.describe()}."
            if gains
            else "No other setting was reliably faster, so Auto keeps the defaults."
        )
        return " ".join([found, *gaps])


class _Unfinished(Exception):
    """A trial was settled by something other than speed."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


def find_fastest(model: Model, budget_s: float = BUDGET_S, cancel: Cancel | None = None) -> Work[Optimized]:
    """Remembers the winner. No round begins after `budget_s`. Nothing else should be using the processor."""
    if not budget_s > 0:
        raise UsageError(f"Cannot optimize in {budget_s:g} seconds.", "Allow some time.")
    tuning.require_writable()
    search = _Search(model, budget_s, cancel or Cancel())
    try:
        trials = yield from search.run()
    finally:
        search.champion.close()
    outcomes = {trial.outcome for trial in trials}
    if "disturbed" in outcomes and "faster" not in outcomes:
        raise WordlatheError(
            "Other programs kept the processor too busy for a fair measurement, so nothing was changed.",
            "Close them or let them finish, and try again.",
        )
    if outcomes == {"out of time"}:
        raise WordlatheError(
            f"{budget_s:g} seconds were too few to try any setting on {model.name}.",
            "Allow more with `wordlathe models optimize --seconds`, or optimize a smaller model.",
        )
    tuning.remember(model, "auto", search.best)
    return Optimized(model.name, search.compute_type, search.best, trials)


def thread_choices() -> Iterator[tuple[str, int | str]]:
    cores = computer.physical_cores()
    for threads in dict.fromkeys((cores // 2, cores // 4, cores // 8, computer.logical_cores())):
        if threads not in (0, cores):
            yield "threads", threads


def single_stream_choices(cpu: CpuSurvey, compute_type: str) -> Iterator[tuple[str, int | str]]:
    """For CTranslate2, the likeliest to matter first. What the environment fixes is left alone."""
    has_mkl = platform.machine().lower() in ("x86_64", "amd64") and sys.platform != "darwin"
    if has_mkl and not os.environ.get(VARIABLES["back_end"]):
        yield "back_end", "oneDNN" if cpu.back_ends[compute_type] == "MKL" else "MKL"
    yield from thread_choices()
    if not os.environ.get(VARIABLES["instruction_set"]):
        for name in cpu.instruction_sets[-2:]:
            if name != cpu.instruction_set:
                yield "instruction_set", name


class _Search:
    def __init__(self, model: Model, budget_s: float, cancel: Cancel) -> None:
        self._model, self._cancel = model, cancel
        self._ends = time.perf_counter() + budget_s
        self.compute_type = tuning.cpu_compute_type(model, "auto")
        text = read_profile(model)
        self._workload = Workload(model, text)
        prompt = self._workload.prompt(_SCORED_TOKENS)
        copy = text.target.encode(text.source.decode(prompt))[: len(prompt)]
        self._scored = prompt, [] if model.kind == "decoder" else copy
        self._room = room_for_replicas(model)
        self._usual_crew = max(1, min(computer.physical_cores(), self._room, LARGEST_CREW))
        self._round = self._warm_up = self._workload.request(
            _READ_PER_WRITTEN * _FEWEST_WRITTEN, _FEWEST_WRITTEN
        )
        self._start_limit_s = 0.0
        self._reference: list[float] = []
        self.best = Tuning(library="step" * (cpu_backend(model, self.compute_type) == "step"))
        self.champion = self._start_runners(self.best)

    def run(self) -> Work[list[Trial]]:
        yield Progress("Timing the defaults")
        self._calibrate()
        trials = (yield from self._try([("library", "ctranslate2")])) if self.best.library == "step" else []
        if self.best.library == "step":
            return trials + (yield from self._try(list(thread_choices())))
        cpu = yield from survey_cpu(self._cancel)
        choices = list(single_stream_choices(cpu, self.compute_type))
        most = max(1, min(computer.physical_cores(), self._room))
        choices += [("replicas", count) for count in (8, 2, 1) if count <= most and count != self._usual_crew]
        return trials + (yield from self._try(choices))

    def _try(self, choices: list[tuple[str, int | str]]) -> Work[list[Trial]]:
        trials = []
        for done, (setting, value) in enumerate(choices):
            yield Progress(f"Trying {_describe(setting, value)}", done, len(choices))
            if setting == "replicas" and not self.champion.tuning.replicas:
                self._crown(self._start_runners(replace(self.best, replicas=self._usual_crew)))
            challenger = self._start_runners(_changed(self.best, setting, value))
            try:
                trials.append(trial := Trial(setting, value, *self._challenge(challenger)))
                if trial.outcome == "faster":
                    self.best = challenger.tuning
                    self._crown(challenger)
            finally:
                if challenger is not self.champion:
                    challenger.close()
        return trials

    def _calibrate(self) -> None:
        """Size a round to this model and computer, and learn what the defaults compute."""
        started = time.perf_counter()
        self.champion.start(self._warm_up)
        self._reference = self.champion.log_probs(*self._scored)
        self._start_limit_s = GIVE_UP_AT * (time.perf_counter() - started) + _START_ALLOWANCE_S
        written = round(_FEWEST_WRITTEN * ROUND_S / self.champion.seconds(self._warm_up))
        written = min(max(written, _FEWEST_WRITTEN), _MOST_WRITTEN)
        self._round = self._workload.request(_READ_PER_WRITTEN * written, written)

    def _challenge(self, challenger: TimedRunners) -> tuple[Outcome, float | None]:
        def defend() -> float:
            self._make_way(challenger, self.champion)
            self.champion.start(self._warm_up)
            with disturbance.watching(self.champion.pids):
                return self.champion.seconds(self._round)

        def attack(limit_s: float) -> float:
            self._make_way(self.champion, challenger)
            try:
                challenger.start(self._warm_up, self._start_limit_s)
                with disturbance.watching(challenger.pids):
                    seconds = challenger.seconds(self._round, limit_s)
                log_probs[:] = log_probs or challenger.log_probs(*self._scored)
            except Cancelled:
                raise
            except WordlatheError as error:
                raise _Unfinished("does not run") from error
            if not agrees(self._reference, log_probs):
                raise _Unfinished("changes the results")
            return seconds

        log_probs: list[float] = []
        disturbance = Disturbance()
        try:
            result = time_in_turns(defend, attack)
        except _Unfinished as end:
            return end.outcome, None
        return ("disturbed", None) if disturbance.is_serious() else result

    def _make_way(self, resting: TimedRunners, working: TimedRunners) -> None:
        if time.perf_counter() > self._ends:
            raise _Unfinished("out of time")
        if sum(each.tuning.replicas or 1 for each in (resting, working)) > self._room:
            resting.close()

    def _crown(self, runners: TimedRunners) -> None:
        self.champion.close()
        self.champion = runners

    def _start_runners(self, settings: Tuning) -> TimedRunners:
        return TimedRunners(self._model, self.compute_type, settings, self._cancel)


def _describe(setting: str, value: int | str) -> str:
    return _changed(Tuning(), setting, value).describe()


def _changed(settings: Tuning, setting: str, value: Any) -> Tuning:
    return replace(settings, **{setting: value})
