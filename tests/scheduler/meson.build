test_sources += files(
  'order_test.cc',
  'run_test.cc',
  'scheduler_test.cc',
)
