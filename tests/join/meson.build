test_sources += files(
  'missing_rows_test.cc',
  'ordered_test.cc',
  'planner_test.cc',
  'probe_order_test.cc',
  'property_test.cc',
  'rig.cc',
  'stream_test.cc',
  'window_test.cc',
)
