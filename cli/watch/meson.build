cli_bundles += {
  'watch': files('../commands/top.cc', 'metrics.cc', 'screen.cc', 'series.cc', 'top_view.cc', 'watcher.cc'),
}
prometheus_dep = dependency('prometheus-cpp-pull', required: get_option('metrics'), include_type: 'system')
cli_sources += files('page_server.cc')
cli_sources += files(prometheus_dep.found() ? 'exposer_prometheus.cc' : 'exposer_absent.cc')
