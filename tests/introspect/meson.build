test_sources += files('housekeeping_test.cc', 'miss_probability_test.cc', 'rig.cc', 'window_size_test.cc')
