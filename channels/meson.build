sources += custom_target(
  'wire_headers',
  input: '../schemas/wire.fbs',
  output: ['wire_generated.h', 'wire_bfbs_generated.h'],
  command: [flatc, '--cpp', '--scoped-enums', '--gen-object-api', '-b', '--schema', '--bfbs-gen-embed', '-o', '@OUTDIR@', '@INPUT@'],
)

bundles += {
  'channel': files(
    'channel.cc',
    'channel_stats.cc',
    'channel_runs.cc',
    'channel_taps.cc',
    'item.cc',
    'pacer.cc',
    'queue.cc',
    'retained.cc',
    'sink.cc',
    'sync.cc',
    'tap_set_events.cc',
    'thread.cc',
  ),
  'taps': files('outline_index.cc', 'tap_set.cc'),
  'annex': files('annex.cc', 'annex_backlog.cc', 'inline_limit.cc', 'inline_limit_review.cc'),
  'sockets': files(
    'net/doorbell.cc',
    'net/endpoint.cc',
    'net/flusher.cc',
    'net/loop.cc',
    'net/socket.cc',
  ),
  'keys': files(
    'net/access.cc',
    'net/gatekeeper.cc',
    'net/handshake_watch.cc',
    'net/keys.cc',
    'net/monitor.cc',
  ),
  'peers': files('net/connection.cc', 'net/dialer.cc', 'net/listener.cc', 'net/session.cc'),
  'links': files('net/peer_link.cc', 'wire/link_meter.cc', 'wire/peer_clock.cc'),
  'streams': files(
    'net/inbound.cc',
    'net/outbound.cc',
    'net/pump.cc',
    'wire/control.cc',
    'wire/decoder.cc',
    'wire/receiver.cc',
    'wire/sender.cc',
  ),
}
subdir('mcap')
