python_files = [
  '__init__.py',
  '_blocks.py',
  '_callbacks.py',
  '_datasets.py',
  '_errors.py',
  '_frames.py',
  '_gaps.py',
  '_infer.py',
  '_jetstream.py',
  '_labelled.py',
  '_lifetime.py',
  '_marks.py',
  '_native.pyi',
  '_node.py',
  '_publisher.py',
  '_recordings.py',
  '_rule.py',
  '_subscription.py',
  '_values.py',
  'py.typed',
]
python_host.install_sources(python_files, subdir: 'dquob', pure: false, install_tag: 'python-runtime')

python_native = python_host.extension_module(
  '_native',
  python_bundle,
  dependencies: [dquob_dep, python_deps],
  cpp_args: '-DDQUOB_VERSION="@0@"'.format(meson.project_version()),
  # Another module in the process may have its own copy of one of the libraries.
  link_args: cpp.get_supported_link_arguments('-Wl,--exclude-libs,ALL'),
  gnu_symbol_visibility: 'inlineshidden',
  subdir: 'dquob',
  install: true,
  install_tag: 'python-runtime',
)
python_copies = custom_target(
  'python_copies',
  input: python_files,
  output: python_files,
  command: ['cp', '@INPUT@', '@OUTDIR@'],
  build_by_default: true,
)
alias_target('python-package', python_native, python_copies)
