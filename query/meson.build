subdir('syntax')
subdir('extensions')
subdir('expr')
subdir('adapt')
subdir('share')
subdir('state')
subdir('operators')
subdir('join')
subdir('aggregate')
subdir('over')
subdir('logical')
subdir('plan')
subdir('push')
bundles += {
  'compiler': files('cautions.cc', 'compiler.cc', 'definitions.cc', 'list_parameters.cc', 'partitioning.cc', 'registry.cc', 'run/pipeline.cc', 'script.cc', 'stamp.cc'),
}
