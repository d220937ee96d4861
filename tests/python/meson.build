if not has_python
  subdir_done()
endif
if run_command(python_host, '-c', 'import numpy, pytest', check: false).returncode() != 0
  warning('The Python tests are left out, as', python_host.full_path(), 'lacks NumPy or pytest')
  subdir_done()
endif
test_parts += [python_native, python_copies]
test(
  'python',
  python_host,
  args: ['-B', '-m', 'pytest', '-q', '-rs', '-p', 'no:cacheprovider', meson.current_source_dir()],
  env: {
    'PYTHONPATH': python_path,
    'DQUOB_BUILD': meson.project_build_root(),
    'DQUOB_NETCDF': has_netcdf.to_string(),
    'DQUOB_JETSTREAM': nats_dep.found().to_string(),
  },
  depends: [python_native, python_copies, dquob_tool],
  timeout: 900,
)
