bundles += {
  'push': files(
    'columns_read.cc',
    'flow.cc',
    'implied.cc',
    'needs.cc',
    'passage.cc',
    'portion.cc',
    'tally.cc',
    'trim.cc',
    'weigh.cc',
  ),
}
