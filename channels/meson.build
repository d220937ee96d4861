sources += files(
  'item.cc',
)
