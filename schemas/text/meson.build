sources += files(
  'read_flags.cc',
)
