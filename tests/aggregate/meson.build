test_sources += files('analytics_property_test.cc', 'analytics_test.cc', 'property_test.cc', 'stream_test.cc')
