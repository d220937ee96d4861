googletest = ['googletest', 'googletest_dep']
test_deps = [
  dquob_dep,
  dependency('gtest', main: true, fallback: googletest, include_type: 'system'),
  dependency('gmock', fallback: googletest, include_type: 'system'),
]

# Each folder adds to `test_sources`. One program shares one precompiled header.
node_support = files('support/nodes.cc', 'support/samples.cc')
test_sources = [node_support, files('support/awaits.cc')]
# What the tests run besides, so that a sanitizer build can leave the rest out.
test_parts = []
subdir('schemas')
subdir('text')
subdir('channels')
subdir('mcap')
subdir('expr')
subdir('query')
subdir('join')
subdir('aggregate')
subdir('scheduler')
subdir('quoblet')
subdir('introspect')
subdir('faults')
subdir('simulator')
subdir('isolation')
subdir('reorder')
subdir('share')
subdir('cli')
subdir('differential')
subdir('c')
subdir('jetstream')
subdir('docs')
subdir('python')
subdir('bench')
subdir('fuzz')

unit_tests = executable(
  'unit_tests',
  test_sources,
  dependencies: test_deps,
  cpp_pch: '../base/pch/tests.h',
  # Optimising the tests would take longer than it saves.
  override_options: ['optimization=0'],
)
# In shards, so that every core has a part of it.
foreach shard : ['0', '1', '2', '3']
  test(
    'unit_' + shard,
    unit_tests,
    args: ['--gtest_brief=1'],
    env: {'GTEST_TOTAL_SHARDS': '4', 'GTEST_SHARD_INDEX': shard},
    workdir: meson.project_source_root(),
    priority: 1,
    timeout: 600,
  )
endforeach
# The tests of streams between nodes again, in shared memory where they would be within the process.
stream_suites = [
  '*Everywhere.*',
  '*MemoryBudget.*',
  '*Restart.*',
  '*SilentUpstream.*',
  'Chain.*',
  'EarlyReader.*',
  'Hub*',
  'LargeFrames.*',
  'Limit.*',
  'Protocol.*',
  'PushBack*',
  'Relay*',
  'Rules.*',
  'Subscription.*',
  'Workers/*',
]
test(
  'streams_in_shared_memory',
  unit_tests,
  args: ['--gtest_brief=1', '--gtest_filter=' + ':'.join(stream_suites)],
  env: {'DQUOB_TEST_SCHEME': 'ipc'},
  workdir: meson.project_source_root(),
  priority: 1,
  timeout: 600,
)
test_parts += unit_tests

allocation_test = executable(
  'allocation_test',
  'quoblet/allocation_test.cc',
  objects: unit_tests.extract_objects(node_support),
  dependencies: test_deps,
  override_options: ['optimization=0'],
)
test('allocation', allocation_test, timeout: 300)
test_parts += allocation_test

test('layers', python, args: ['-B', files('project/layers_test.py')])

foreach name, script : {'docs': 'docs/samples_test.py', 'docs_reader': 'docs/reader_test.py'}
  test(
    name,
    python,
    args: ['-B', files(script)],
    env: {'DQUOB_BUILD': meson.project_build_root()},
    depends: test_parts,
    priority: 2,
    timeout: 900,
  )
endforeach

alias_target('test-parts', test_parts)
