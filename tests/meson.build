test_deps = [
  dquob_dep,
  dependency('gtest', main: true, include_type: 'system'),
  dependency('gmock', include_type: 'system'),
]

# Each folder adds to `test_sources`. One program shares one precompiled header.
test_sources = []
subdir('schemas')
subdir('text')
subdir('expr')
subdir('query')

unit_tests = executable(
  'unit_tests',
  test_sources,
  dependencies: test_deps,
  cpp_pch: '../pch/tests.h',
  # Optimising the tests would take longer than it saves.
  override_options: ['optimization=0'],
)
test('unit', unit_tests, args: ['--gtest_brief=1'], workdir: meson.project_source_root(), timeout: 900)
