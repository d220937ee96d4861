project('abseil-cpp', 'cpp', version: '20250814.1', default_options: ['cpp_std=c++20', 'warning_level=0', 'werror=false'])

# All of Abseil is one archive, from which the linker takes what it needs.
sources = run_command(find_program('python3'), files('list_sources.py'), check: true).stdout().split()
threads_dep = dependency('threads')
absl_dep = declare_dependency(
  link_with: static_library('absl', sources, dependencies: threads_dep),
  include_directories: include_directories('.'),
  dependencies: threads_dep,
)
