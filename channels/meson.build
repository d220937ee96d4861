sources += custom_target(
  'wire_headers',
  input: 'wire/wire.fbs',
  output: ['wire_generated.h', 'wire_bfbs_generated.h'],
  command: [flatc, '--cpp', '--scoped-enums', '--gen-object-api', '-b', '--schema', '--bfbs-gen-embed', '-o', '@OUTDIR@', '@INPUT@'],
)

bundles += {
  'channel': files(
    'channel.cc',
    'channel_stats.cc',
    'channel_runs.cc',
    'channel_starts.cc',
    'channel_taps.cc',
    'item.cc',
    'pacer.cc',
    'queue.cc',
    'retained.cc',
    'sink.cc',
    'start_log.cc',
    'tap_set_events.cc',
  ),
  'taps': files('index/outline_index.cc', 'tap_set.cc'),
  'deferred': files('deferred/deferred_taps.cc', 'deferred/deferred_backlog.cc', 'deferred/inline_limit.cc', 'deferred/inline_limit_review.cc'),
  'sockets': files(
    'zmq/endpoint.cc',
    'session/flusher.cc',
    'zmq/system_env.cc',
    'zmq/zmq_socket.cc',
  ),
  'keys': files(
    'session/access.cc',
    'zmq/gatekeeper.cc',
    'zmq/handshake_watch.cc',
    'zmq/keys.cc',
    'zmq/monitor.cc',
  ),
  'peers': files('session/connection.cc', 'session/connection_lifecycle.cc', 'session/clock_map.cc', 'session/dialer.cc', 'session/listener.cc', 'session/session.cc'),
  'links': files('session/frame_writer.cc', 'session/peer_link.cc', 'wire/link_meter.cc', 'wire/parts.cc', 'wire/peer_clock.cc'),
  'streams': files(
    'session/inbound.cc',
    'session/outbound.cc',
    'session/pump.cc',
    'wire/control.cc',
    'wire/decoder.cc',
    'wire/receiver.cc',
    'wire/sender.cc',
  ),
}
