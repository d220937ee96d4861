test_sources += files('excerpts_test.cc')
test_sources += custom_target(
  'slice_generated',
  input: 'slice.fbs',
  output: ['slice_generated.h', 'slice_bfbs_generated.h'],
  command: flatc_with_schema,
)
