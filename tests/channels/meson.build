test_sources += files(
  'channel_test.cc',
  'dial_plan_test.cc',
  'dialling_test.cc',
  'endpoint_test.cc',
  'frame_parts_test.cc',
  'host_process_test.cc',
  'large_frames_test.cc',
  'link_meter_test.cc',
  'pace_test.cc',
  'socket_test.cc',
  'stream_test.cc',
)
