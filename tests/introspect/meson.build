test_sources += files(
  'cost_model_test.cc',
  'housekeeping_test.cc',
  'level_of_service_test.cc',
  'miss_probability_test.cc',
  'rig.cc',
  'system_channel_test.cc',
  'trial_test.cc',
  'window_size_test.cc',
)
