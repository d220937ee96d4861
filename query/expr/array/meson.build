sources += files('hooks.cc')
