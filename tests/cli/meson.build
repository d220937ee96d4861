test_sources += files(
  '../../cli/io/format.cc',
  '../../cli/io/loss_report.cc',
  '../../cli/options/pacer.cc',
  '../../cli/options/values.cc',
  'parts_test.cc',
)

# Black-box tests of the built programs.
tool_parts = [dquob_tool] + example_programs + example_actions
test_parts += tool_parts
foreach name : ['usage', 'run', 'inputs', 'times', 'pub_sub', 'serve', 'starts', 'faults', 'joins', 'keys', 'examples', 'top', 'metrics', 'completion', 'recordings', 'mcap_peer', 'work_limits']
  test(
    'cli_' + name,
    python,
    args: ['-B', '-m', 'unittest', name + '_test'],
    workdir: meson.current_source_dir(),
    env: {
      'DQUOB_BUILD': meson.project_build_root(),
      'DQUOB_FLATC': flatc.full_path(),
      'DQUOB_METRICS': has_metrics.to_string(),
    },
    depends: tool_parts,
    timeout: 600,
  )
endforeach
