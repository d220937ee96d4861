# What `meson install` gives besides the tool.

# Raised only when a program linked with an earlier release would stop working.
soversion = '0'

# It is made of the static library's objects, and keeps their dependencies to itself.
dquob_shared = shared_library(
  'dquob',
  link_whole: dquob_lib,
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
  link_depends: 'exports.map',
  version: meson.project_version(),
  soversion: soversion,
  install: true,
)
install_subdir('../include/dquob', install_dir: get_option('includedir'), install_tag: 'devel')

# The package files find everything from where they are, so that the prefix can be moved. Meson
# leaves a folder absolute only if it is outside the prefix.
libdir = get_option('libdir')
includedir = get_option('includedir')
if libdir.startswith('/') or includedir.startswith('/')
  includedir = get_option('prefix') / includedir
else
  foreach part : libdir.split('/')
    includedir = part in ['', '.'] ? includedir : '..' / includedir
  endforeach
  includedir = '${libdir}' / includedir
endif
package = {
  'version': meson.project_version(),
  'includedir': includedir,
  # The C++ headers mention Abseil, no two of whose releases can be mixed.
  'absl_version': absl_deps[0].version(),
}
foreach name, folder : {
  'dquob.pc': 'pkgconfig',
  'dquob-c.pc': 'pkgconfig',
  'dquobConfig.cmake': 'cmake/dquob',
  'dquobConfigVersion.cmake': 'cmake/dquob',
}
  configure_file(
    input: name + '.in',
    output: name,
    configuration: package,
    format: 'cmake@',
    install_dir: libdir / folder,
    install_tag: 'devel',
  )
endforeach

if meson.can_run_host_binaries()
  foreach shell, path : {
    'bash': ['bash-completion/completions', 'dquob'],
    'zsh': ['zsh/site-functions', '_dquob'],
    'fish': ['fish/vendor_completions.d', 'dquob.fish'],
  }
    custom_target(
      shell + '_completion',
      output: path[1],
      command: [dquob_tool, 'completion', shell],
      capture: true,
      install: true,
      install_dir: get_option('datadir') / path[0],
      install_tag: 'runtime',
    )
  endforeach
endif
