# shellcheck shell=bash
# Provides promtool, with which a test checks the page of --metrics.

# Debian's package is unpacked and not installed, since installing it would start a server.
unpack_promtool() (
  command -v apt-get >/dev/null || exit 1
  cd "$1" || exit
  apt-get -qq download promtool 2>/dev/null || apt-get -qq download prometheus 2>/dev/null || exit
  dpkg-deb --fsys-tarfile ./*.deb | tar -x --strip-components=2 ./usr/bin/promtool && rm ./*.deb
)

# Leaves it in the user's cache, unless it is on PATH. Without it that one test is skipped.
install_promtool() {
  local prefix=${XDG_CACHE_HOME:-$HOME/.cache}/dquob/promtool
  if command -v promtool >/dev/null || [[ -x $prefix/bin/promtool ]]; then return; fi
  echo "dev: putting promtool into $prefix" >&2
  mkdir -p "$prefix"
  unpack_promtool "$prefix" && return
  rm -rf "$prefix"
  micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge \
    prometheus || echo "dev: going on without promtool" >&2
}
