test_sources += files(
  '../support/cutter.cc',
  'early_reader_test.cc',
  'hub_routes_test.cc',
  'restart_test.cc',
  'session_test.cc',
  'silent_upstream_test.cc',
  'stale_offer_test.cc',
  'state_test.cc',
)

programs = {
  'simulator': files(
    'simulator/link.cc',
    'simulator/main.cc',
    'simulator/pipeline.cc',
    'simulator/workload.cc',
  ),
  'soak': files('../support/cutter.cc', 'soak/actors.cc', 'soak/main.cc'),
}
foreach name, parts : programs
  program = executable(
    'dquob_' + name,
    custom_target(
      input: [parts, files('../support/samples.cc')],
      output: name + '_bundle.cc',
      command: bundle,
    ),
    dependencies: test_deps,
    override_options: ['optimization=0'],
  )
  set_variable(name, program)
endforeach

is_quick = get_option('optimization') not in ['0', 'g'] and get_option('b_sanitize') == 'none'
test('simulator', simulator, args: [is_quick ? '4000' : '200'], timeout: 300)
test_parts += simulator
