bundles += {
  'extensions': files('adapters.cc', 'guard.cc', 'host.cc', 'loader.cc', 'places.cc', 'values.cc'),
}
