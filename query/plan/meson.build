bundles += {
  'plan': files('aliases.cc', 'order.cc', 'output.cc', 'rule.cc', 'select.cc', 'sharing.cc', 'union_all.cc', 'wide_inputs.cc'),
}
