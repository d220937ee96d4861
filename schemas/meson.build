sources += files(
  'names.cc',
)
subdir('text')
