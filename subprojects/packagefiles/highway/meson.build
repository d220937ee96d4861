project('highway', 'cpp', version: '1.2.0', default_options: ['cpp_std=c++20', 'warning_level=0', 'werror=false'])

sources = run_command('sh', '-c', 'ls hwy/*.cc | grep -v _test', check: true).stdout().split()
hwy_dep = declare_dependency(
  link_with: static_library('hwy', sources),
  include_directories: include_directories('.'),
)
