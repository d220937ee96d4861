bundles += {
  'base': files(
    'block_source.cc',
    'clock.cc',
    'doorbell.cc',
    'names.cc',
    'option_names.cc',
    'processor_use.cc',
    'random.cc',
    'sync.cc',
    'thread.cc',
    'thread_loop.cc',
  ),
}
