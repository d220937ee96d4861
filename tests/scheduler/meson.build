test_sources += files(
  'scheduler_test.cc',
)
