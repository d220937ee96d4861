test_sources += files('producer_test.cc')

c_parts = [dquob_tool, producer_examples]
if has_fortran
  c_parts += executable('fortran_calls', 'calls.f90', dependencies: dquob_fortran_dep, link_language: 'fortran')
endif
test_parts += c_parts
test(
  'c_programs',
  python,
  args: ['-B', '-m', 'unittest', 'programs_test'],
  workdir: meson.current_source_dir(),
  env: {'DQUOB_BUILD': meson.project_build_root(), 'PYTHONPATH': meson.current_source_dir() / '../cli'},
  depends: c_parts,
  timeout: 600,
)
