subdir('plugins')

# The tests link plug-ins from the build folder at run time.
build_root = configuration_data()
build_root.set_quoted('DQUOB_BUILD_ROOT', meson.project_build_root())
configure_file(output: 'build_root.h', configuration: build_root)
test_sources += custom_target(
  'plugins_built',
  output: 'plugins_built.h',
  command: [python, '-c', ''],
  capture: true,
  depends: test_plugins + example_actions,
)

test_sources += files(
  'compiler_test.cc',
  'cuts_test.cc',
  'needs_test.cc',
  'plugin_test.cc',
  'runner/case.cc',
  'runner/direct_driver.cc',
  'runner/extensions.cc',
  'runner/node_driver.cc',
  'runner/source.cc',
  'sql_test.cc',
  'syntax_property_test.cc',
  'syntax_test.cc',
)
