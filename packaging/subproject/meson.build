# What a parent project gets: the static library, and only the public headers.
public_includes = include_directories('../../include')
meson.override_dependency(
  'dquob',
  declare_dependency(link_with: dquob_lib, include_directories: public_includes, dependencies: absl_deps),
)
# Meson does not let a parent name a file in a subproject's source.
configure_file(input: '../../include/dquob/dquob.f90', output: 'dquob.f90', copy: true)
meson.override_dependency(
  'dquob-c',
  declare_dependency(
    link_with: dquob_lib,
    include_directories: public_includes,
    variables: {'fortran_source': meson.current_build_dir() / 'dquob.f90'},
  ),
)
meson.override_find_program('dquob', dquob_tool)
