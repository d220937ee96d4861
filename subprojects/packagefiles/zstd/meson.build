project('zstd', 'c', version: '1.5.7', default_options: ['warning_level=0', 'werror=false'])

sources = run_command('sh', '-c', 'ls lib/common/*.c lib/compress/*.c lib/decompress/*.c', check: true).stdout().split()
zstd_dep = declare_dependency(
  link_with: static_library('zstd', sources, c_args: '-DZSTD_DISABLE_ASM'),
  include_directories: include_directories('lib'),
)
