bundles += {
  'state': files('memory_budget.cc', 'window_gauge.cc'),
}
