subdir('link')

bench_bundles = {
  'paper_sides': files('sides/paper_latency.cc', 'sides/paper_quoblet.cc'),
  'channel_sides': files(
    'sides/channel.cc',
    'sides/costs.cc',
    'sides/fan_out.cc',
    'sides/predicate.cc',
    'sides/storage.cc',
    'sides/tcp.cc',
    'sides/zeromq.cc',
  ),
  'placement_sides': files('sides/placement.cc'),
  'rule_sides': files('sides/array_jobs.cc', 'sides/arrays.cc', 'sides/rules.cc', 'sides/workers.cc'),
  'filter_sides': files('sides/many_filters.cc'),
  'growth_sides': files('sides/growth.cc'),
  'reorder_sides': files('sides/reorder.cc'),
  'join_sides': files('sides/join_memory.cc', 'sides/join_service.cc', 'sides/join_speed.cc'),
}
bench_harness = []
bench_harness += custom_target(
  input: files(
    'harness/events.cc',
    'harness/fan_out.cc',
    'harness/main.cc',
    'harness/peer.cc',
    'harness/stream.cc',
  ),
  output: 'harness_bundle.cc',
  command: bundle,
)
bench_harness += custom_target(
  'event_generated',
  input: 'event.fbs',
  output: ['event_generated.h', 'event_bfbs_generated.h'],
  command: flatc_with_schema,
)
bench_sources = bench_harness
bench_sources += custom_target(
  'pair_generated',
  input: 'pair.fbs',
  output: 'pair_generated.h',
  command: [flatc, '--cpp', '-o', '@OUTDIR@', '@INPUT@'],
)

foreach name, parts : bench_bundles
  bench_sources += custom_target(input: parts, output: name + '_bundle.cc', command: bundle)
endforeach
executable(
  'dquob_bench',
  bench_sources,
  dependencies: [dquob_dep, shaper_dep],
  cpp_pch: '../base/pch/library.h',
  build_by_default: false,
)
executable(
  'dquob_nexmark',
  'nexmark/main.cc',
  dependencies: dquob_dep,
  build_by_default: false,
)

if get_option('peers')
  subdir('peers')
endif
