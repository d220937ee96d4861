bundles += {
  'plan': files(
    'lower.cc',
    'order.cc',
    'rule.cc',
    'select.cc',
    'sharing.cc',
    'wide_inputs.cc',
  ),
}
