test_sources += files(
  'kinds_test.cc',
  'missing_rows_test.cc',
  'model.cc',
  'one_to_one_test.cc',
  'ordered_test.cc',
  'planner_test.cc',
  'probe_order_test.cc',
  'property_test.cc',
  'replay_test.cc',
  'rig.cc',
  'stream_test.cc',
  'window_test.cc',
)
