test_sources += files(
  'binary_test.cc',
  'csv_test.cc',
  'input_test.cc',
  'json_test.cc',
  'property_test.cc',
  'support.cc',
)
