test_sources += files(
  'planner_test.cc',
  'property_test.cc',
  'rig.cc',
  'stream_test.cc',
  'window_test.cc',
)
