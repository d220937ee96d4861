project('googletest', 'cpp', version: '1.17.0', default_options: ['cpp_std=c++20', 'warning_level=0', 'werror=false'])

includes = include_directories('googletest/include', 'googlemock/include')
threads_dep = dependency('threads')

# GoogleTest, GoogleMock and a main function, in one archive.
googletest_dep = declare_dependency(
  link_with: static_library(
    'googletest',
    ['googletest/src/gtest-all.cc', 'googletest/src/gtest_main.cc', 'googlemock/src/gmock-all.cc'],
    include_directories: [includes, 'googletest', 'googlemock'],
    dependencies: threads_dep,
  ),
  include_directories: includes,
  dependencies: threads_dep,
)
