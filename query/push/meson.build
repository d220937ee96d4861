bundles += {
  'push': files('columns_read.cc', 'implied.cc', 'needs.cc', 'portion.cc', 'tally.cc', 'trim.cc'),
}
