cli_bundles = {
  'keys': files('completion.cc', 'keygen.cc', 'keys.cc', 'stored_options.cc'),
  'parser': files('parser.cc'),
  'frame': files(
    'console.cc',
    'format.cc',
    'help.cc',
    'interrupt.cc',
    'losses.cc',
    'main.cc',
    'options.cc',
    'pacer.cc',
    'values.cc',
  ),
  'inputs': files(
    'feed.cc',
    'input.cc',
    'input_options.cc',
    'results.cc',
    'running_node.cc',
  ),
  'recordings': files(
    'publishing.cc',
    'record.cc',
    'recorded_input.cc',
    'recorded_queries.cc',
    'recording_contents.cc',
    'recording_options.cc',
    'replay.cc',
  ),
  'streams': files('demo.cc', 'pub.cc', 'run.cc', 'serve.cc', 'sub.cc'),
  'reports': files('cost_stats.cc', 'explain.cc', 'ls.cc', 'rules.cc', 'stats.cc', 'window_stats.cc'),
}
cli_sources = []
subdir('demo')
subdir('watch')

foreach name, parts : cli_bundles
  cli_sources += custom_target(input: parts, output: name + '_bundle.cc', command: bundle)
endforeach
dquob_tool = executable(
  'dquob',
  cli_sources,
  cpp_args: '-DDQUOB_VERSION="@0@"'.format(meson.project_version()),
  dependencies: [dquob_dep, prometheus_dep, dependency('CLI11', include_type: 'system')],
  cpp_pch: '../pch/library.h',
  # A parent project builds the tool only if it runs it.
  build_by_default: not meson.is_subproject(),
  install: not meson.is_subproject(),
)
