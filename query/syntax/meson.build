sources += files('source.cc')
