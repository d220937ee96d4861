subdir('mcap')
# The fuzzers read recordings, and need no NATS.
if not get_option('fuzz')
  subdir('jetstream')
endif
