bundles += {
  'over': files('bind.cc', 'calls.cc', 'over.cc', 'partition.cc', 'partition_table.cc', 'setup.cc'),
}
