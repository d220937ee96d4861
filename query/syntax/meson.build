bundles += {
  'syntax': files(
    'cursor.cc',
    'expression_parser.cc',
    'expression_printer.cc',
    'grammar.cc',
    'group_parser.cc',
    'input_parser.cc',
    'lexer.cc',
    'literals.cc',
    'operand_parser.cc',
    'parser.cc',
    'printer.cc',
    'query_parser.cc',
    'source.cc',
    'walk.cc',
    'window_parser.cc',
  ),
}
