test_sources += files(
  'channel_test.cc',
  'endpoint_test.cc',
  'frame_parts_test.cc',
  'link_meter_test.cc',
  'pace_test.cc',
  'socket_test.cc',
  'stream_test.cc',
)
