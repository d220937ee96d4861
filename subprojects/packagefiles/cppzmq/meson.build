project('cppzmq', 'cpp', version: '4.11.0')

cppzmq_dep = declare_dependency(include_directories: include_directories('.'))
