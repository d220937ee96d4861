cli_bundles += {
  'netcdf': files(
    'calendar.cc',
    'classic_size.cc',
    'column.cc',
    'conventions.cc',
    'local_file.cc',
    'numbers.cc',
    'reader.cc',
    'slabs.cc',
    'time_units.cc',
  ),
}

netcdf_dep = dependency('netcdf', method: 'pkg-config', required: get_option('netcdf'), include_type: 'system')
has_netcdf = netcdf_dep.found()
if not has_netcdf
  cli_sources += files('file_absent.cc')
  subdir_done()
endif

# The tool loads the library when it needs it, by the name that the linker would have recorded.
netcdf_folder = netcdf_dep.get_variable(pkgconfig: 'libdir')
netcdf_dep = netcdf_dep.partial_dependency(compile_args: true, includes: true)
netcdf_name = run_command(
  python,
  '-c',
  'import os, sys; print(".".join(os.path.basename(os.path.realpath(sys.argv[1])).split(".")[:3]))',
  netcdf_folder / 'libnetcdf.so',
  check: true,
).stdout().strip()
netcdf_location = configuration_data()
netcdf_location.set_quoted('DQUOB_NETCDF_FOLDER', netcdf_folder)
netcdf_location.set_quoted('DQUOB_NETCDF_NAME', netcdf_name)
configure_file(output: 'netcdf_location.h', configuration: netcdf_location)
cli_bundles += {'netcdf_library': files('file_library.cc', 'library.cc', 'trial.cc')}
