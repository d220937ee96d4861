bundles += {
  'cost_model': files('cost_model.cc', 'cost_words.cc', 'node_load.cc', 'trial.cc'),
  'windows': files(
    'join_sampler.cc',
    'skew_history.cc',
    'window_channels.cc',
    'window_rules.cc',
    'window_table.cc',
  ),
}
bundles += {'orders': files('order_rules.cc')}
