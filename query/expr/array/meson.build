bundles += {
  'array_values': files(
    'arena.cc',
    'array.cc',
    'blocks.cc',
    'hooks.cc',
    'nodes.cc',
    'scalar_form.cc',
    'shapes.cc',
  ),
  'array_operators': files(
    'elementwise.cc',
    'maths.cc',
    'operators.cc',
    'reductions.cc',
    'selection.cc',
    'subscripts.cc',
  ),
  'simd_elementwise': files('simd_elementwise.cc'),
  'simd_reduce': files('simd_reduce.cc'),
}
