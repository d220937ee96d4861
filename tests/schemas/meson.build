test_sources += custom_target(
  'zoo_generated',
  input: 'zoo.fbs',
  output: ['zoo_generated.h', 'zoo_bfbs_generated.h'],
  command: [flatc, '--cpp', '--scoped-enums', '--bfbs-gen-embed', '--bfbs-builtins', '-o', '@OUTDIR@', '@INPUT@'],
)
test_sources += files(
  'builder_test.cc',
  'by_name_test.cc',
  'common_type_test.cc',
  'compatible_test.cc',
  'names_test.cc',
  'output_test.cc',
  'recycler_test.cc',
  'scalar_text_test.cc',
  'schema_test.cc',
  'verifier_test.cc',
  'zoo.cc',
)
