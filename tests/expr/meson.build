test_sources += files(
  'functions_test.cc',
  'paths_test.cc',
  'projection_test.cc',
  'property_test.cc',
  'reference.cc',
  'rig.cc',
  'terms_test.cc',
  'values_test.cc',
)
