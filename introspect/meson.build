bundles += {
  'windows': files(
    'join_sampler.cc',
    'reach_history.cc',
    'skew_history.cc',
    'window_channels.cc',
    'window_rules.cc',
    'window_table.cc',
  ),
}
bundles += {'orders': files('order_rules.cc')}
