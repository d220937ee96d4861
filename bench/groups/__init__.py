"""Every group of benchmarks. To add one, write a module with a GROUP and list it here."""

from groups import (
    adapt,
    arrays,
    channels,
    costs,
    files,
    growth,
    joins,
    local,
    nexmark,
    papers,
    peers,
    python,
    rules,
    storage,
)

GROUPS = [
    module.GROUP
    for module in (
        channels,
        peers,
        local,
        rules,
        arrays,
        joins,
        adapt,
        growth,
        files,
        python,
        papers,
        costs,
        storage,
        nexmark,
    )
]
