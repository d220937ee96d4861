test_sources += files(
  'limits_test.cc',
  'protocol_test.cc',
  'relay_test.cc',
  'retained_test.cc',
  'rules_test.cc',
  'security_test.cc',
  'subscription_test.cc',
)
