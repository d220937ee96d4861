test_sources += files(
  'protocol_test.cc',
  'relay_test.cc',
  'retained_test.cc',
  'rules_test.cc',
  'subscription_test.cc',
)
