"""Runs sides, and works out ratios and curves from their figures."""

import json
import os
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import geometric_mean, mean, median

from model import EVENT_RATE, Case, Curve, Figures, Metric, Ratio, Side, Tuning

# What a run may take beyond its own length before it counts as hung.
GRACE_SECONDS = 120
SCRIPTS = Path(__file__).parent / "sides"
ISOLATE = Path(__file__).parent / "peers" / "isolate"
TRIAL_SECONDS = 0.15

Points = list[tuple[float, float]]


class SideError(Exception):
    """A side gave wrong results, failed or hung."""


@dataclass(frozen=True)
class CaseResult:
    case: Case
    metric: Metric
    over: Side
    rounds: list[float]  # The ratio in each.
    side_figure: float
    over_figure: float

    @property
    def value(self) -> float:
        return median(self.rounds)


@dataclass(frozen=True)
class RatioResult:
    ratio: Ratio
    cases: list[CaseResult]
    asides: list[CaseResult]

    @property
    def worst(self) -> CaseResult:
        return min(self.cases, key=lambda case: self.ratio.target.margin(case.value))

    @property
    def overall(self) -> CaseResult:
        """What gives the ratio its value. A mean is taken over the cases in each round."""
        if not self.ratio.is_mean:
            return self.worst
        names = {case.over.arguments[0] for case in self.cases}
        return replace(
            self.cases[0],
            over=Side(tuple(sorted(names))),
            rounds=[
                geometric_mean(round_)
                for round_ in zip(*(case.rounds for case in self.cases), strict=True)
            ],
            side_figure=geometric_mean(case.side_figure for case in self.cases),
            over_figure=geometric_mean(case.over_figure for case in self.cases),
        )


class Bench:
    def __init__(self, folder: Path, scale: float, verbose: bool) -> None:
        """The programs are in `folder`. Every run's length is multiplied by `scale`."""
        self._folder = folder
        self._scale = scale
        self._verbose = verbose
        self._history: dict[Side, list[Figures]] = defaultdict(list)
        self._chosen: dict[Tuning, dict[str, int]] = {}
        self._results: list[tuple[object, list[CaseResult]]] = []

    def ratio(self, ratio: Ratio, count: int) -> RatioResult:
        """Runs `count` rounds, unless an earlier ratio has measured just the same cases."""
        plan = (ratio.cases, ratio.metric, ratio.seconds, count)
        cases = next((results for earlier, results in self._results if earlier == plan), None)
        if cases is None:
            cases = [self._case(case, ratio.metric, ratio.seconds, count) for case in ratio.cases]
            self._results.append((plan, cases))
        asides = [self._case(one.case, one.metric, ratio.seconds, count) for one in ratio.asides]
        return RatioResult(ratio, cases, asides)

    def curve(self, curve: Curve) -> dict[str, Points]:
        return {
            name: [(x, self._point(side, curve.metric, curve.seconds)) for x, side in sides.items()]
            for name, sides in curve.series.items()
        }

    def measure(self, side: Side, seconds: float, count: int) -> Figures:
        """The median of each figure. Runs the side until it has run `count` times."""
        chosen = self._choose(side.tuning)
        side = side.given(chosen)
        runs = self._history[side]
        while len(runs) < count:
            self._run(side, seconds)
        return {key: median(run[key] for run in runs if key in run) for key in runs[0]} | chosen

    def _choose(self, tuning: Tuning | None) -> dict[str, int]:
        if tuning is None:
            return {}
        if tuning not in self._chosen:
            self._chosen[tuning] = self._tune(tuning)
        return self._chosen[tuning]

    def _tune(self, tuning: Tuning) -> dict[str, int]:
        """Varies one setting at a time, keeping the best so far; then tries the best two again."""
        names = [name for name, _ in tuning.choices]
        rates: dict[tuple[int, ...], list[float]] = defaultdict(list)

        def attempt(values: tuple[int, ...]) -> None:
            trial = tuning.trial.given(dict(zip(names, values, strict=True)))
            rates[values].append(self._execute(trial, TRIAL_SECONDS).get(EVENT_RATE.key, 0))

        def score(values: tuple[int, ...]) -> float:
            return mean(rates[values])

        attempt(tuple(values[0] for _, values in tuning.choices))
        for index, (_, values) in enumerate(tuning.choices):
            best = max(rates, key=score)
            for value in values[1:]:
                attempt((*best[:index], value, *best[index + 1 :]))
        finalists = sorted(rates, key=score)[-2:]
        for finalist in finalists:
            attempt(finalist)
        best = max(finalists, key=score)
        return dict(zip(names, best, strict=True))

    def _case(self, case: Case, metric: Metric, seconds: float, count: int) -> CaseResult:
        sides = [side.given(self._choose(side.tuning)) for side in (case.side, *case.over)]
        first, *others = sides
        figures: dict[Side, list[float]] = {side: [] for side in sides}
        due: Figures = {}
        for _ in range(count):
            for side in sides:
                run = self._run(side, seconds)
                for key in case.agreed:
                    if due.setdefault(key, run[key]) != run[key]:
                        raise SideError(f"{key} is {run[key]} from {side}, {due[key]} from {first}")
                if metric.key not in run:
                    raise SideError(f"no {metric.key} from {side}")
                figures[side].append(run[metric.key])
        best = max if metric.more_is_better else min
        over = best(others, key=lambda side: median(figures[side]))
        rounds = [a / b for a, b in zip(figures[first], figures[over], strict=True)]
        if case.is_fall:
            rounds = [1 - quotient for quotient in rounds]
        return CaseResult(case, metric, over, rounds, median(figures[first]), median(figures[over]))

    def _point(self, side: Side, metric: Metric, seconds: float) -> float:
        return self.measure(side, seconds, 1)[metric.key]

    def _run(self, side: Side, seconds: float) -> Figures:
        figures = self._execute(side, seconds)
        self._history[side].append(figures)
        return figures

    def _execute(self, side: Side, seconds: float) -> Figures:
        seconds *= self._scale
        name, *settings = side.arguments
        if side.driver:
            pairs = (word.split("=") for word in settings)
            driven = side.driver(self._folder, {key: int(value) for key, value in pairs}, seconds)
            if self._verbose:
                print(f"{side}\n  {json.dumps(driven)}", file=sys.stderr)
            return driven
        start = [str(self._folder / side.program), name]
        if name.endswith(".py"):
            python = sys.executable
            if name.startswith("python_"):
                python = str(self._folder.parent / "python" / "python3")
            start = [python, "-B", str(SCRIPTS / name), str(self._folder)]
        if side.is_isolated:
            start.insert(0, os.path.relpath(ISOLATE))
        command = [*start, *settings, f"seconds={seconds:g}"]
        spelt = " ".join(command)
        try:
            done = subprocess.run(
                command, stdout=subprocess.PIPE, timeout=seconds + GRACE_SECONDS, check=False
            )
        except subprocess.TimeoutExpired as error:
            raise SideError(f"no end after {error.timeout:.0f} s: {spelt}") from error
        if done.returncode != 0:
            raise SideError(f"exit status {done.returncode}: {spelt}")
        if self._verbose:
            print(f"{spelt}\n  {done.stdout.decode().strip()}", file=sys.stderr)
        figures: Figures = json.loads(done.stdout)
        return figures
