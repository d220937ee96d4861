test_sources += files(
  'names_test.cc',
)
