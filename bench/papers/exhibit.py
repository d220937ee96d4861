"""What the exhibits of both papers share."""

from model import Metric
from table import short

LATENCY = Metric("mean_ms", "ms", more_is_better=False)


def milliseconds(value: float) -> str:
    return f"{value:,.0f} ms" if value >= 100 else f"{value:.3g} ms"


def nanoseconds(value: float) -> str:
    scale, unit = (1e6, "ms") if value >= 1e6 else (1e3, "us") if value >= 1e3 else (1, "ns")
    return f"{short(value / scale)} {unit}"


def percent(share: float) -> str:
    return f"{100 * share:.1f}%" if share >= 0.001 else "under 0.1%"
