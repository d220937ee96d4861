bundles += {
  'share': files('key_terms.cc', 'memo.cc', 'outliner.cc', 'shared_work.cc', 'signature.cc'),
}
