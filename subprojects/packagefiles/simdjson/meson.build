project('simdjson', 'cpp', version: '4.2.2', default_options: ['cpp_std=c++20', 'warning_level=0', 'werror=false'])

simdjson_dep = declare_dependency(
  link_with: static_library('simdjson', 'singleheader/simdjson.cpp'),
  include_directories: include_directories('singleheader'),
)
