bundles += {
  'logical': files(
    'aliases.cc',
    'builder.cc',
    'no_time.cc',
    'partition_key.cc',
    'plan.cc',
    'select.cc',
    'unnest_binder.cc',
  ),
}
