bundles += {
  'operators': files(
    'actions.cc',
    'dispatch.cc',
    'project.cc',
    'row_sink.cc',
    'scan.cc',
    'select.cc',
    'union_all.cc',
  ),
}
