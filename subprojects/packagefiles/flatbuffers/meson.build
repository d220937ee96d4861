project('flatbuffers', 'cpp', version: '24.3.25', default_options: ['cpp_std=c++20', 'warning_level=0', 'werror=false'])

includes = include_directories('include')
flatbuffers_dep = declare_dependency(
  link_with: static_library(
    'flatbuffers',
    ['src/idl_gen_text.cpp', 'src/idl_parser.cpp', 'src/reflection.cpp', 'src/util.cpp'],
    include_directories: includes,
  ),
  include_directories: includes,
)

flatc_sources = run_command(
  'sh', '-c', 'ls src/*.cpp grpc/src/compiler/*.cc | grep -v flathash',
  check: true,
).stdout().split()
flatc = executable('flatc', flatc_sources, include_directories: [includes, 'grpc'], native: true)
meson.override_find_program('flatc', flatc)
