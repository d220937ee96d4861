test_sources += files(
  'housekeeping_test.cc',
  'miss_probability_test.cc',
  'rig.cc',
  'system_channel_test.cc',
  'window_size_test.cc',
)
