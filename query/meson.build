subdir('syntax')
subdir('extensions')
subdir('expr')
subdir('adapt')
subdir('share')
subdir('state')
subdir('operators')
subdir('join')
subdir('aggregate')
subdir('plan')
subdir('push')
bundles += {
  'compiler': files('compiler.cc', 'definitions.cc', 'registry.cc', 'run/pipeline.cc', 'script.cc', 'stamp.cc'),
}
