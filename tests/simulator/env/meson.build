simulated_env_parts = files(
  'processes.cc',
  'simulated_env.cc',
  'simulated_loop.cc',
  'simulated_network.cc',
  'simulated_port.cc',
  'simulated_transport.cc',
  'timeline.cc',
  'trace.cc',
  'wire.cc',
)
