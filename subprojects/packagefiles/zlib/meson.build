project('zlib', 'c', version: '1.3.1', default_options: ['warning_level=0', 'werror=false'])

sources = run_command('sh', '-c', 'ls *.c', check: true).stdout().split()
zlib_dep = declare_dependency(
  link_with: static_library('z', sources, c_args: ['-DHAVE_UNISTD_H', '-D_DEFAULT_SOURCE']),
  include_directories: include_directories('.'),
)
