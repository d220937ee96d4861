bundles += {
  'aggregate': files(
    'accumulator.cc',
    'aggregate.cc',
    'bind.cc',
    'calls.cc',
    'group.cc',
    'group_table.cc',
    'kept_row.cc',
    'key.cc',
    'shapes.cc',
  ),
}
