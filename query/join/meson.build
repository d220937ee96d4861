bundles += {
  'join_plan': files(
    'bind.cc',
    'bounds.cc',
    'explain.cc',
    'placement.cc',
    'planner.cc',
    'stage_planner.cc',
  ),
  'join': files(
    'buckets.cc',
    'join.cc',
    'key.cc',
    'limiter.cc',
    'losses.cc',
    'match_stage.cc',
    'ordered.cc',
    'pick_stage.cc',
    'stage.cc',
    'store.cc',
    'window.cc',
  ),
}
