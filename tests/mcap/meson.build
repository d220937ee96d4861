test_sources += files('foreign_test.cc', 'recording_test.cc', 'replay_test.cc', 'support.cc')
