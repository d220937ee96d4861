test_sources += files('policy_test.cc', 'property_test.cc', 'rig.cc', 'statistics_test.cc', 'tuner_test.cc')
