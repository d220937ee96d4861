sources += files(
  'builder.cc',
  'copy.cc',
  'model.cc',
  'names.cc',
  'number_text.cc',
  'timestamp.cc',
)
subdir('text')
