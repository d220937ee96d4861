"""Every group of benchmarks. To add one, write a module with a GROUP and list it here."""

from groups import adapt, channels, files, joins, papers, rules

GROUPS = [channels.GROUP, rules.GROUP, joins.GROUP, adapt.GROUP, files.GROUP, papers.GROUP]
