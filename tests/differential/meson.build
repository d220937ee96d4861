test(
  'differential',
  find_program('run.sh'),
  env: {'DQUOB_BUILD': meson.project_build_root()},
  depends: dquob_tool,
  timeout: 600,
)
