bundles += {
  'functions': files(
    'functions.cc',
    'maths.cc',
    'missing.cc',
    'text.cc',
    'time_format.cc',
    'times.cc',
    'user.cc',
  ),
}
