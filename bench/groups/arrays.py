"""Jobs on arrays, against NumPy."""

from model import EVENT_RATE, Case, Group, Ratio, at_least, side

JOBS = ["histogram", "pixel count", "dark subtraction", "binning", "running mean", "zonal mean"]

GROUP = Group(
    "arrays",
    ratios=[
        Ratio(
            "arrays_vs_numpy",
            EVENT_RATE,
            at_least(1.5),
            [
                Case(
                    side("dquob_array_job", job=job),
                    [side("python_numpy_jobs.py", job=job)],
                    label,
                    agreed=["checksum"],
                )
                for job, label in enumerate(JOBS)
            ],
        )
    ],
)
