bench_sources = files(
  'harness/events.cc',
  'harness/main.cc',
  'harness/peer.cc',
  'harness/stream.cc',
  'sides/arrays.cc',
  'sides/channel.cc',
  'sides/join_memory.cc',
  'sides/join_service.cc',
  'sides/join_speed.cc',
  'sides/predicate.cc',
  'sides/rules.cc',
  'sides/tcp.cc',
  'sides/workers.cc',
  'sides/zeromq.cc',
)
bench_sources += custom_target(
  'event_generated',
  input: 'event.fbs',
  output: ['event_generated.h', 'event_bfbs_generated.h'],
  command: flatc_with_schema,
)
bench_sources += custom_target(
  'pair_generated',
  input: 'pair.fbs',
  output: 'pair_generated.h',
  command: [flatc, '--cpp', '-o', '@OUTDIR@', '@INPUT@'],
)

executable(
  'dquob_bench',
  bench_sources,
  dependencies: dquob_dep,
  cpp_pch: '../pch/library.h',
  build_by_default: false,
)
