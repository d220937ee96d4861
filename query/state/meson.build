bundles += {
  'state': files(
    'clocks.cc',
    'grid.cc',
    'held_row.cc',
    'key.cc',
    'memory_budget.cc',
    'window_gauge.cc',
  ),
}
