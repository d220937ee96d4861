test_sources += files(
  'costs_test.cc',
  'lifecycle_test.cc',
  'limits_test.cc',
  'optimisations_test.cc',
  'protocol_test.cc',
  'push_back_test.cc',
  'relay_test.cc',
  'retained_test.cc',
  'rules_test.cc',
  'security_test.cc',
  'subscription_test.cc',
)
