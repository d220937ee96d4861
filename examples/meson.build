reading_generated = custom_target(
  'reading_generated',
  input: 'reading.fbs',
  output: ['reading_generated.h', 'reading_bfbs_generated.h'],
  command: flatc_with_schema,
)

example_programs = []
foreach role : ['producer', 'consumer']
  example_programs += [
    executable('generated_' + role, 'generated' / role + '.cc', reading_generated, dependencies: dquob_dep),
    executable('by_name_' + role, 'by_name' / role + '.cc', dependencies: dquob_dep),
  ]
endforeach
foreach role : ['model', 'viewer']
  example_programs += executable('standing_request_' + role, 'standing_request' / role + '.cc', dependencies: dquob_dep)
endforeach
foreach role : ['camera', 'viewer']
  example_programs += executable('level_of_service_' + role, 'level_of_service' / role + '.cc', dependencies: dquob_dep)
endforeach

# These link the shared library, as their users will.
producer_examples = [
  executable('c_heat', 'c/heat.c', include_directories: includes, link_with: dquob_shared),
]
# A Fortran compiler cannot link Clang's sanitizers.
has_fortran = cpp.get_id() == 'gcc' or get_option('b_sanitize') == 'none'
has_fortran = has_fortran and add_languages('fortran', required: false, native: false)
if has_fortran
  dquob_fortran_dep = declare_dependency(sources: files('../include/dquob/dquob.f90'), link_with: dquob_shared)
  producer_examples += executable('fortran_heat', 'fortran/heat.f90', dependencies: dquob_fortran_dep, link_language: 'fortran')
endif

subdir('actions')
