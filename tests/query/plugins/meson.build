test_plugins = []
foreach name : ['future', 'sampler', 'stranger']
  test_plugins += shared_module(name, name + '.c', name_prefix: '', include_directories: includes)
endforeach
