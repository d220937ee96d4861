shaper_lib = static_library(
  'shaper',
  custom_target(input: files('shaper.cc', 'wire.cc'), output: 'shaper_bundle.cc', command: bundle),
  include_directories: includes,
  dependencies: [absl_deps, threads_dep],
)
shaper_dep = declare_dependency(
  link_with: shaper_lib,
  include_directories: includes,
  dependencies: [absl_deps, threads_dep],
)
link_tool = executable('dquob_link', 'main.cc', dependencies: shaper_dep)
