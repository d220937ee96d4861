bundles += {
  'orderings': files('board.cc', 'describe.cc', 'forecast.cc', 'histogram.cc', 'ordering.cc', 'sampling.cc'),
  'adaptive_terms': files('condition.cc', 'predicate.cc', 'term_probe.cc', 'value_test.cc'),
}
