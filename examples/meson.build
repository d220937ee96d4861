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

subdir('actions')
