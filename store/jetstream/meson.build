sources += custom_target(
  'stored_header',
  input: 'stored.fbs',
  output: 'stored_generated.h',
  command: [flatc, '--cpp', '--scoped-enums', '-o', '@OUTDIR@', '@INPUT@'],
)

bundles += {
  'jetstream_storage': files(
    'address.cc',
    'ensure_stream.cc',
    'format.cc',
    'lane_writer.cc',
    'link.cc',
    'names.cc',
    'producer.cc',
    'reader.cc',
    'rollback.cc',
    'seek.cc',
    'store.cc',
  ),
  'jetstream_queries': files(
    'group_history.cc',
    'group_worker.cc',
    'partition_key.cc',
    'stored_execution.cc',
    'share_worker.cc',
    'stored_query.cc',
    'subscriber.cc',
    'work_meter.cc',
  ),
}

# A fuzzer opens no socket, so it is given no client.
nats_dep = dependency('', required: false)
if not get_option('fuzz')
  nats_dep = dependency('libnats', version: '>=3.4', required: get_option('jetstream'), include_type: 'system')
endif
nats_client = files('client_absent.cc')
if nats_dep.found()
  nats_client = files('client_nats.cc', 'nats_connecting.cc', 'nats_errors.cc', 'nats_inbox.cc')
endif
sources += nats_client
library_deps += nats_dep
