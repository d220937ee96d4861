"""The adaptive optimiser. Each of its parts keeps its ratios in a module of its own."""

from groups import adapt_filters
from model import Group

GROUP = Group("adapt", ratios=[*adapt_filters.RATIOS], curves=[*adapt_filters.CURVES])
