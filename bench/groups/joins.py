"""The speed and memory of joins, and the order in which their events are served."""

from model import EVENT_RATE, Aside, Case, Curve, Group, Metric, Ratio, Side, at_least, side

PEAK = Metric("peak_bytes", "B", more_is_better=False)
INCIDENT = Metric("incident_ms", "ms", more_is_better=False)
NEWER = Metric("newer_ms", "ms", more_is_better=False)

BANDS = [10, 30, 100, 300, 900]
LOADS = [20, 40, 60, 80, 90, 95]

JOIN = {band: side("dquob_join", band=band) for band in BANDS}
INLINE = {band: side("dquob_join_inline", band=band) for band in BANDS}
NATIVE = {band: side("native_join", band=band) for band in BANDS}
OPERATOR = side("dquob_join_operator", band=100)

FIXED = side("fixed_window")
SIZED = side("sized_window")
PROGRESS = side("dquob_window", sized=0)
BOTH = side("dquob_window", sized=1)

FCFS_BURST = side("service_in_bursts", ejf=0)
EJF_BURST = side("service_in_bursts", ejf=1)
FCFS = {load: side("service_steady", ejf=0, load=load) for load in LOADS}
EJF = {load: side("service_steady", ejf=1, load=load) for load in LOADS}


def aside(label: str, metric: Metric, measured: Side, over: Side) -> Aside:
    return Aside(metric, Case(measured, [over], label))


GROUP = Group(
    "joins",
    ratios=[
        Ratio(
            "join_vs_native",
            EVENT_RATE,
            at_least(0.6),
            [Case(JOIN[100], [NATIVE[100]])],
            asides=[
                aside("on one thread", EVENT_RATE, INLINE[100], NATIVE[100]),
                aside("the operator alone", EVENT_RATE, OPERATOR, NATIVE[100]),
            ],
        ),
        Ratio(
            "fixed_vs_sized_memory",
            PEAK,
            at_least(50),
            [Case(FIXED, [PROGRESS])],
            asides=[
                aside("from sizing alone", PEAK, FIXED, SIZED),
                aside("progress added to sizing", PEAK, SIZED, BOTH),
                aside("sizing added to progress", PEAK, PROGRESS, BOTH),
            ],
        ),
        Ratio(
            "fcfs_vs_ejf_service",
            INCIDENT,
            at_least(7),
            [Case(FCFS_BURST, [EJF_BURST])],
            asides=[
                aside("what newer events pay", NEWER, EJF_BURST, FCFS_BURST),
                aside("under a steady load", INCIDENT, FCFS[80], EJF[80]),
                aside("what newer events pay then", NEWER, EJF[80], FCFS[80]),
            ],
        ),
    ],
    curves=[
        Curve(
            "band",
            "A keyed band join of small events",
            "microseconds either way",
            EVENT_RATE,
            {"dquob": JOIN, "dquob, one thread": INLINE, "hand-written": NATIVE},
        ),
        Curve(
            "service",
            "Mean service time of an incident, under a steady load",
            "percent busy",
            INCIDENT,
            {"earliest-job-first": EJF, "first-come-first-served": FCFS},
        ),
    ],
)
