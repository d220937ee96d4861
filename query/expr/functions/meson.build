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
  'text_functions': files(
    'dates.cc',
    'digests.cc',
    'format.cc',
    'format_fields.cc',
    'json.cc',
    'json_path.cc',
    'lists.cc',
    'regex.cc',
    'regexp.cc',
  ),
}
