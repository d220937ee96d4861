# Each target, and the last layer that it needs.
fuzz_layers = {
  'sql': 'store',
  'schemas': 'schemas',
  'records': 'schemas',
  'wire': 'quoblet',
  'mcap': 'store',
  'csv': 'schemas',
  'json': 'schemas',
  'ring': 'quoblet',
  'session': 'quoblet',
}
fuzz_bundles = {
  'schemas': files('read.cc', 'record_targets.cc', 'support.cc', 'text_targets.cc'),
  'store': files('mcap_target.cc', 'sql_target.cc'),
  'quoblet': files('session_nodes.cc', 'session_seeds.cc', 'session_target.cc', 'ring_target.cc', 'wire_target.cc'),
}

if not get_option('fuzz')
  foreach layer, parts : fuzz_bundles
    test_sources += custom_target(input: parts, output: layer + '_targets_bundle.cc', command: bundle)
  endforeach
  test_sources += files('replay_test.cc')
  subdir_done()
endif

units = []
units_through = {}
done = []
foreach layer, parts : fuzz_bundles
  foreach name : bundles_through[layer]
    # Only a whole node needs JetStream.
    if name not in done and (layer == 'quoblet' or not name.startswith('jetstream'))
      units += custom_target(input: bundles[name], output: name + '_bundle.cc', command: bundle)
      done += name
    endif
  endforeach
  units += custom_target(input: parts, output: layer + '_targets_bundle.cc', command: bundle)
  if layer == 'quoblet'
    units += custom_target(input: simulated_env_parts, output: 'simulated_env_bundle.cc', command: bundle)
    units += nats_client
  endif
  units_through += {layer: units}
endforeach

# It is never linked. Each program takes the objects of its own layers, so only those are compiled.
fuzz_lib = static_library(
  'fuzzed',
  sources,
  units,
  'fuzzer.cc',
  include_directories: includes,
  dependencies: library_deps,
  cpp_pch: '../../base/pch/library.h',
  cpp_args: ['-fsanitize=fuzzer-no-link', '-fno-sanitize-recover=all', '-D_GLIBCXX_ASSERTIONS'],
  build_by_default: false,
)
foreach name, layer : fuzz_layers
  executable(
    'fuzz_' + name,
    objects: fuzz_lib.extract_objects('fuzzer.cc', units_through[layer]),
    dependencies: library_deps,
    link_language: 'cpp',
    link_args: '-fsanitize=fuzzer',
  )
endforeach
