project('user', 'cpp', 'c', default_options: ['cpp_std=c++20'])

dquob = dependency('dquob', fallback: 'dquob')
executable('reader', 'reader.cc', dependencies: dquob)

dquob_c = dependency('dquob-c', fallback: 'dquob')
executable('c_heat', 'heat.c', dependencies: dquob_c)

shared_module('ppm2ppb', 'ppm2ppb.c', name_prefix: '', dependencies: dquob_c.partial_dependency(includes: true))

if add_languages('fortran', required: false, native: false)
  executable('fortran_heat', dquob_c.get_variable('fortran_source'), 'heat.f90', dependencies: dquob_c)
endif
