sources += files('guard.cc')
