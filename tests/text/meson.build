test_sources += files(
  'binary_test.cc',
  'csv_test.cc',
  'input_test.cc',
  'json_test.cc',
  'property_test.cc',
  'real_tables_test.cc',
  'support.cc',
  'types_test.cc',
)
