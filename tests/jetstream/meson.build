test_sources += files('api_test.cc')

names = ['transport', 'access', 'api', 'workers', 'cluster', 'settings', 'restore', 'standby', 'limits']
foreach server, prefix : {'system': 'jetstream_', 'current': 'jetstream_current_'}
  foreach name : names
    test(
      prefix + name,
      python,
      args: ['-B', '-m', 'unittest', name + '_test'],
      workdir: meson.current_source_dir(),
      env: {
        'DQUOB_BUILD': meson.project_build_root(),
        'DQUOB_JETSTREAM': nats_dep.found().to_string(),
        'DQUOB_NATS': server,
      },
      depends: dquob_tool,
      # The cluster's tests mostly wait for elections.
      priority: name == 'cluster' ? 2 : 0,
      timeout: 900,
    )
  endforeach
endforeach
