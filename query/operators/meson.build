bundles += {
  'operators': files(
    'actions.cc',
    'dispatch.cc',
    'loss_report.cc',
    'network.cc',
    'project.cc',
    'row_sink.cc',
    'scan.cc',
    'select.cc',
    'sort.cc',
    'union_all.cc',
    'unnest.cc',
    'warner.cc',
  ),
}
