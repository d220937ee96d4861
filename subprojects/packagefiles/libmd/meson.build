project('libmd', 'c', version: '1.1.0', default_options: ['warning_level=0', 'werror=false'])

# Only MD5 is built.
configure_file(output: 'config.h', configuration: {'WORDS_BIGENDIAN': host_machine.endian() == 'big'})
includes = include_directories('include')
libmd_dep = declare_dependency(
  link_with: static_library('md', 'src/md5.c', include_directories: includes),
  include_directories: includes,
)
