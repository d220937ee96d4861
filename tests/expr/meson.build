test_sources += files(
  'array_model.cc',
  'array_property_test.cc',
  'arrays_test.cc',
  'functions_test.cc',
  'like_search_test.cc',
  'paths_test.cc',
  'projection_test.cc',
  'property_test.cc',
  'reference.cc',
  'rig.cc',
  'terms_test.cc',
  'values_test.cc',
)
