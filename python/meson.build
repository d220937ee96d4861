# The package is complete in the build folder, where build/python/python3 can import it.
wants_python = get_option('python').disable_auto_if(
  meson.is_subproject() or get_option('b_sanitize') != 'none'
)
# With no name, it is the Python that a wheel is being built for, or else the one that runs Meson.
python_host = import('python').find_installation(get_option('python_program'), required: wants_python)
has_python = false
if not python_host.found()
  subdir_done()
endif
python_deps = [
  python_host.dependency(required: wants_python, include_type: 'system'),
  dependency('pybind11', version: '>=2.10', required: wants_python, include_type: 'system'),
]
has_python = python_deps[0].found() and python_deps[1].found()
if not has_python
  subdir_done()
endif

# One bundle, as pybind11 is slow to compile.
python_bundle = custom_target(
  input: files(
    'native/interpreter.cc',
    'native/arrays.cc',
    'native/reading.cc',
    'native/writing.cc',
    'native/options.cc',
    'native/callbacks.cc',
    'native/reports.cc',
    'native/bind_schema.cc',
    'native/bind_records.cc',
    'native/bind_keys.cc',
    'native/bind_streams.cc',
    'native/bind_node.cc',
    'native/bind_recordings.cc',
    'native/module.cc',
  ),
  output: 'python_bundle.cc',
  command: bundle,
)
python_path = meson.current_build_dir()
configure_file(
  input: 'python3.in',
  output: 'python3',
  configuration: {'folder': python_path, 'program': python_host.full_path()},
)
subdir('dquob')
