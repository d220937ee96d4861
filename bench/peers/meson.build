fastdds_deps = [cpp.find_library('fastrtps'), cpp.find_library('fastcdr')]
roudi = find_program('iox-roudi')
iceoryx_dep = declare_dependency(
  # Debian ships no pkg-config file, and keeps the headers in a folder named for their version.
  compile_args: ['-isystem/usr/include/iceoryx/v2.0.3', '-DIOX_ROUDI="@0@"'.format(roudi.full_path())],
  dependencies: [cpp.find_library('iceoryx_posh'), cpp.find_library('iceoryx_hoofs'), cpp.find_library('iceoryx_platform')],
)
nats_server = find_program('nats-server', dirs: '/usr/sbin')

sample = custom_target(
  'sample_generated',
  input: 'sample.idl',
  output: [
    'sample.h',
    'samplePubSubTypes.h',
    'sampleTypeObject.h',
    'sample.cxx',
    'samplePubSubTypes.cxx',
    'sampleTypeObject.cxx',
  ],
  command: [find_program('fastddsgen'), '-typeobject', '-ppDisable', '-replace', '-d', '@OUTDIR@', '@INPUT@'],
)
sample_lib = static_library('sample', sample, cpp_args: '-w', build_by_default: false)

executable(
  'dquob_peers',
  [files('daemon.cc', 'fastdds.cc', 'iceoryx.cc', 'isolation.cc', 'nats.cc'), bench_harness, sample[0], sample[1], sample[2]],
  cpp_args: [
    # Keeps the compiler and the linter quiet about the generated headers.
    '-isystem' + meson.current_build_dir(),
    '-DNATS_SERVER="@0@"'.format(nats_server.full_path()),
  ],
  link_with: sample_lib,
  dependencies: [dquob_dep, fastdds_deps, iceoryx_dep, dependency('libnats', include_type: 'system')],
  build_by_default: false,
)
