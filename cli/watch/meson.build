cli_bundles += {
  'watch': files('../commands/top.cc', 'metrics.cc', 'screen.cc', 'series.cc', 'top_view.cc', 'watcher.cc'),
}
metrics_deps = []
has_metrics = true
foreach name : ['prometheus-cpp-core', 'libmicrohttpd']
  found = dependency(name, required: get_option('metrics'), include_type: 'system')
  has_metrics = has_metrics and found.found()
  metrics_deps += found
endforeach
cli_sources += files(has_metrics ? 'exposer_prometheus.cc' : 'exposer_absent.cc')
