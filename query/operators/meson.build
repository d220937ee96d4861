sources += files('actions.cc', 'project.cc', 'select.cc', 'union_all.cc')
