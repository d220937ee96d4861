bundles += {'base': files('doorbell.cc', 'loop.cc', 'names.cc', 'sync.cc', 'thread.cc')}
