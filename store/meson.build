subdir('mcap')
subdir('jetstream')
