test_sources += files('index_test.cc', 'inline_limit_test.cc', 'sharing_test.cc')
