bundles += {
  'aggregate': files(
    'aggregate.cc',
    'bind.cc',
    'bind_grid.cc',
    'calls.cc',
    'group.cc',
    'group_io.cc',
    'group_table.cc',
    'running_totals.cc',
    'sessions.cc',
    'shapes.cc',
  ),
  'aggregators': files(
    'aggregator.cc',
    'collections.cc',
    'picks.cc',
    'quantiles.cc',
    'sketches.cc',
    'spreads.cc',
    'totals.cc',
  ),
}
