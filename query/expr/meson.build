subdir('array')
subdir('functions')
bundles += {
  'expr_binding': files(
    'bind.cc',
    'binder.cc',
    'binder_forms.cc',
    'coercion.cc',
    'columns.cc',
    'constants.cc',
    'names.cc',
    'paths.cc',
    'spelling.cc',
    'tree.cc',
    'type.cc',
  ),
  'expr_kernels': files(
    'arithmetic.cc',
    'casts.cc',
    'comparison.cc',
    'days.cc',
    'time_units.cc',
    'kernel.cc',
    'like.cc',
    'like_search.cc',
  ),
  'expr_programs': files(
    'assembler.cc',
    'compiled.cc',
    'field_filter.cc',
    'fused_predicate.cc',
    'optimiser.cc',
    'program.cc',
    'projection.cc',
    'scalar_projection.cc',
    'step.cc',
  ),
}
