subdir('env')

# The fuzz target `session` and the unit tests use it too.
simulated_env = static_library(
  'simulated_env',
  custom_target(input: simulated_env_parts, output: 'env_bundle.cc', command: bundle),
  dependencies: dquob_dep,
)
test_deps += declare_dependency(link_with: simulated_env)
test_sources += files('env_test.cc')

node_simulator_bundles = {
  'scenario': files(
    'choose_faults.cc',
    'choose_moves.cc',
    'choose_query.cc',
    'choose_schedule.cc',
    'choose_topology.cc',
    'scenario.cc',
  ),
  'actors': files(
    'cluster.cc',
    'frame_text.cc',
    'oracle.cc',
    'producer.cc',
    'reader.cc',
    'readings.cc',
    'server.cc',
    'simulation.cc',
  ),
  'crowd': files('crowd_rules.cc', 'crowd_run.cc'),
  'verdict': files('coverage.cc', 'entitlement.cc', 'main.cc', 'verdict.cc'),
}
units = []
foreach name, parts : node_simulator_bundles
  units += custom_target(input: parts, output: name + '_bundle.cc', command: bundle)
endforeach
node_simulator = executable(
  'dquob_node_simulator',
  units,
  link_with: simulated_env,
  dependencies: dquob_dep,
  override_options: ['optimization=0'],
)
test_parts += node_simulator

seeds = is_quick ? 1500 : 50
foreach shard : [0, 1]
  test(
    'node_simulator_@0@'.format(shard),
    node_simulator,
    args: ['--seed', (shard * seeds).to_string(), '--count', seeds.to_string()],
    priority: 1,
    timeout: 600,
  )
endforeach
# A view that has finished is deployed again, while a join still holds its rows.
test('node_simulator_same_text_again', node_simulator, args: ['--seed', '2787'])
# A hub restarts in the middle of a window, and a reader comes afterwards.
test('node_simulator_restarted_hub', node_simulator, args: ['--seed', '4181'])
test(
  'node_simulator_crowd',
  node_simulator,
  args: ['--crowd', '--count', is_quick ? '120' : '6'],
  priority: 1,
  timeout: 600,
)
# With a safeguard taken out, it must find the loss.
foreach kind, omitted : {
  'barrier': ['--omit', 'start-barrier'],
  'silent-loss': ['--omit', 'start-barrier', '--omit', 'missed-start-gap'],
}
  test(
    'node_simulator_finds_' + kind.underscorify(),
    node_simulator,
    args: [omitted, '--expect', kind, '--count', '40'],
    timeout: 300,
  )
endforeach
