project('re2', 'cpp', version: '2022-04-01', default_options: ['warning_level=0', 'werror=false'])

sources = run_command('sh', '-c', 'ls re2/*.cc', check: true).stdout().split()
threads_dep = dependency('threads')
re2_dep = declare_dependency(
  link_with: static_library('re2', sources, 'util/rune.cc', 'util/strutil.cc', dependencies: threads_dep),
  include_directories: include_directories('.'),
  dependencies: threads_dep,
)
