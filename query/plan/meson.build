bundles += {
  'plan': files('aliases.cc', 'no_time.cc', 'order.cc', 'output.cc', 'rule.cc', 'select.cc', 'sharing.cc', 'union_all.cc', 'wide_inputs.cc'),
}
