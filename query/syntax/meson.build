bundles += {
  'syntax': files(
    'cursor.cc',
    'expression_parser.cc',
    'expression_printer.cc',
    'grammar.cc',
    'lexer.cc',
    'literals.cc',
    'operand_parser.cc',
    'parser.cc',
    'printer.cc',
    'source.cc',
  ),
}
