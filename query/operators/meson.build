bundles += {
  'operators': files(
    'actions.cc',
    'project.cc',
    'row_sink.cc',
    'scan.cc',
    'select.cc',
    'union_all.cc',
  ),
}
