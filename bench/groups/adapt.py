"""The adaptive optimiser. Each of its parts keeps its ratios in a module of its own."""

from groups import adapt_filters, adapt_placement, adapt_reorder
from model import Group

GROUP = Group(
    "adapt",
    ratios=[*adapt_filters.RATIOS, *adapt_reorder.RATIOS, *adapt_placement.RATIOS],
    curves=[*adapt_filters.CURVES],
)
