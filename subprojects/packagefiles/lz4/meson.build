project('lz4', 'c', version: '1.10.0', default_options: ['warning_level=0', 'werror=false'])

sources = run_command('sh', '-c', 'ls lib/*.c', check: true).stdout().split()
lz4_dep = declare_dependency(
  link_with: static_library('lz4', sources, c_args: '-DXXH_NAMESPACE=LZ4_'),
  include_directories: include_directories('lib'),
)
