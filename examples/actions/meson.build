# Each plug-in is linked from build/examples/actions/ by `--actions`.
example_actions = [
  shared_module(
    'ppm2ppb',
    'ppm2ppb.c',
    name_prefix: '',
    include_directories: includes,
    # At -O2, GCC does not vectorise a loop of unknown length.
    override_options: ['optimization=3'],
  ),
]
