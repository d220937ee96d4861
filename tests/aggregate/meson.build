test_sources += files('property_test.cc', 'stream_test.cc')
