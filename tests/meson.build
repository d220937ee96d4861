python = find_program('python3')
googletest = ['googletest', 'googletest_dep']
test_deps = [
  dquob_dep,
  dependency('gtest', main: true, fallback: googletest, include_type: 'system'),
  dependency('gmock', fallback: googletest, include_type: 'system'),
]

# Each folder adds to `test_sources`. One program shares one precompiled header.
test_sources = []
# What the tests run besides, so that a sanitizer build can leave the rest out.
test_parts = []
subdir('schemas')
subdir('text')
subdir('expr')
subdir('query')
subdir('cli')

unit_tests = executable(
  'unit_tests',
  test_sources,
  dependencies: test_deps,
  cpp_pch: '../pch/tests.h',
  # Optimising the tests would take longer than it saves.
  override_options: ['optimization=0'],
)
test('unit', unit_tests, args: ['--gtest_brief=1'], workdir: meson.project_source_root(), timeout: 900)
test_parts += unit_tests

test('layers', python, args: ['-B', files('project/layers_test.py')])

alias_target('test-parts', test_parts)
