"""What a group of benchmarks is made of. The groups themselves are in groups/."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

ROUNDS = 5

# The papers' sizes in bytes. harness/events.h repeats the first two.
SMALL = 612
MEDIUM = 304_084
LARGE = 2_730_084

Figures = dict[str, float]
# Runs a side, given build/bench/, the side's settings and its length in seconds.
Driver = Callable[[Path, Mapping[str, int], float], Figures]


@dataclass(frozen=True)
class Metric:
    """One of the figures that a side prints."""

    key: str
    unit: str
    more_is_better: bool


EVENT_RATE = Metric("events_per_s", "events/s", more_is_better=True)
BYTE_RATE = Metric("bytes_per_s", "B/s", more_is_better=True)
EVENT_TIME = Metric("ns_per_event", "ns/event", more_is_better=False)
MEDIAN_TIME = Metric("median_ns", "ns", more_is_better=False)


@dataclass(frozen=True)
class Side:
    """The arguments, but for its length, of one run of dquob_bench or of a script in sides/."""

    arguments: tuple[str, ...]
    program: str = "dquob_bench"  # Under build/bench/.
    is_isolated: bool = False  # Whether it runs under peers/isolate.
    tuning: "Tuning | None" = None  # Gives it further settings.
    driver: Driver | None = None  # If set, it is called in place of a program.

    def __str__(self) -> str:
        return " ".join(self.arguments)

    def given(self, settings: Mapping[str, int]) -> "Side":
        """With these settings too, and nothing left to tune."""
        name, *words = self.arguments
        words += (f"{key}={value}" for key, value in settings.items())
        return replace(self, arguments=(name, *sorted(words)), tuning=None)


# Settings, and the values to try for each.
Choices = tuple[tuple[str, tuple[int, ...]], ...]


@dataclass(frozen=True)
class Tuning:
    """The choices with which `trial` handles the most events a second."""

    trial: Side
    choices: Choices


def side(name: str, **settings: int) -> Side:
    return Side((name,)).given(settings)


@dataclass(frozen=True)
class Case:
    """A side, over whichever of some others does best."""

    side: Side
    over: Sequence[Side]
    label: str = ""
    is_fall: bool = False  # Whether its value is 1 less that quotient.
    agreed: Sequence[str] = ()  # Figures that must be the same in every run of all these sides.


@dataclass(frozen=True)
class Target:
    bound: float
    is_floor: bool

    def margin(self, value: float) -> float:
        """Negative for a value that misses."""
        return value - self.bound if self.is_floor else self.bound - value

    def __str__(self) -> str:
        return f"{'>=' if self.is_floor else '<='} {self.bound:g}"


def at_least(bound: float) -> Target:
    return Target(bound, is_floor=True)


def at_most(bound: float) -> Target:
    return Target(bound, is_floor=False)


@dataclass(frozen=True)
class Aside:
    """A case that helps to explain a ratio. It has no target, and no part in the ratio's value."""

    metric: Metric
    case: Case


@dataclass(frozen=True)
class Ratio:
    """Its value is that of its worst case, or with `is_mean` the geometric mean of them all."""

    name: str
    metric: Metric
    target: Target
    cases: Sequence[Case]
    seconds: float = 0.5  # Of each side in each round.
    asides: Sequence[Aside] = ()
    is_mean: bool = False


@dataclass(frozen=True)
class Curve:
    """A chart. Each series has a name, and a side for each value of x."""

    name: str
    title: str
    x_label: str
    metric: Metric
    series: dict[str, dict[int, Side]]
    seconds: float = 0.25  # Of each point.


@dataclass(frozen=True)
class Exhibit:
    """A table, with its headings first, and perhaps a plot of the same results."""

    rows: list[list[str]]
    svg: str = ""


# Given a side, seconds and a number of runs: the median of each figure. Earlier runs count.
# The settings that tuning chose are among the figures.
Measure = Callable[[Side, float, int], Figures]


@dataclass(frozen=True)
class Group:
    name: str
    ratios: Sequence[Ratio]
    curves: Sequence[Curve] = ()
    exhibits: Mapping[str, Callable[[Measure], Exhibit]] = field(default_factory=dict)
    rounds: int = ROUNDS  # Of each ratio, unless the command line says otherwise.
    prepare: Path | None = None  # A script that installs and builds what only this group needs.
