cli_bundles = {
  'keys': files('commands/completion.cc', 'commands/keygen.cc', 'options/keys.cc', 'options/stored_options.cc'),
  'parser': files('options/parser.cc'),
  'frame': files(
    'io/console.cc',
    'io/format.cc',
    'io/help.cc',
    'io/interrupt.cc',
    'io/loss_report.cc',
    'main.cc',
    'options/options.cc',
    'options/pacer.cc',
    'options/parameters.cc',
    'options/values.cc',
  ),
  'inputs': files(
    'io/feed.cc',
    'io/input.cc',
    'options/input_options.cc',
    'options/netcdf_options.cc',
    'io/results.cc',
    'io/time_advice.cc',
    'commands/running_node.cc',
  ),
  'recordings': files(
    'commands/publishing.cc',
    'commands/record.cc',
    'io/recorded_input.cc',
    'commands/recorded_queries.cc',
    'io/recording_contents.cc',
    'options/recording_options.cc',
    'commands/replay.cc',
  ),
  'streams': files('commands/demo.cc', 'commands/pub.cc', 'commands/run.cc', 'commands/serve.cc', 'commands/sub.cc'),
  'reports': files('commands/cost_stats.cc', 'commands/explain.cc', 'commands/ls.cc', 'commands/rules.cc', 'commands/stats.cc', 'commands/window_stats.cc'),
}
cli_sources = []
subdir('demo')
subdir('netcdf')
subdir('watch')

foreach name, parts : cli_bundles
  cli_sources += custom_target(input: parts, output: name + '_bundle.cc', command: bundle)
endforeach
dquob_tool = executable(
  'dquob',
  cli_sources,
  cpp_args: '-DDQUOB_VERSION="@0@"'.format(meson.project_version()),
  dependencies: [dquob_dep, metrics_deps, netcdf_dep, dependency('CLI11', include_type: 'system')],
  cpp_pch: '../base/pch/library.h',
  # A parent project builds the tool only if it runs it.
  build_by_default: not meson.is_subproject(),
  install: not meson.is_subproject(),
)
