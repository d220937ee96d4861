cli_bundles += {
  'demo': files('atmosphere.cc', 'broadcast.cc', 'placement_scene.cc', 'region_scene.cc', 'demo_nodes.cc'),
}
cli_sources += custom_target(
  'atmosphere_generated',
  input: 'atmosphere.fbs',
  output: ['atmosphere_generated.h', 'atmosphere_bfbs_generated.h'],
  command: flatc_with_schema,
)
