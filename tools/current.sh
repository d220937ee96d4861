# shellcheck shell=bash
# Builds and tests against the newest libraries, Meson and Clang that conda-forge has.

# Nothing here is pinned. The versions of these are printed.
CURRENT_REPORTED=(
  flatbuffers libabseil zeromq cppzmq simdjson libutf8proc zlib zstd lz4-c libhwy cli11
  re2 libmd prometheus-cpp gtest pybind11 python numpy meson clangxx
)
CURRENT_PACKAGES=("${CURRENT_REPORTED[@]}" gmock libmicrohttpd ninja pkg-config lld pytest pandas python-flatbuffers)

# current [--update] [TEST...]
current() {
  local prefix=${XDG_CACHE_HOME:-$HOME/.cache}/dquob/current folder=build-current
  if [[ ${1:-} == --update ]]; then
    shift
    rm -f "$prefix/.packages"
  fi
  if [[ $(cat "$prefix/.packages" 2>/dev/null) != "${CURRENT_PACKAGES[*]}" ]]; then
    if ! command -v micromamba >/dev/null; then
      echo "dev: micromamba is needed on PATH, to install from conda-forge" >&2
      exit 1
    fi
    echo "dev: installing into $prefix: ${CURRENT_PACKAGES[*]}" >&2
    rm -rf "$prefix"
    micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge \
      "${CURRENT_PACKAGES[@]}"
    echo "${CURRENT_PACKAGES[*]}" >"$prefix/.packages"
  fi
  # Meson remembers where it found each library, and at what version.
  [[ $folder/.started -nt $prefix/.packages ]] || rm -rf "$folder"

  # No library of the system's may be found: it would have been built against other versions.
  export PATH=$prefix/bin:$PATH PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig:$prefix/share/pkgconfig
  unset PKG_CONFIG_PATH
  if [[ ! -e $folder/build.ninja ]]; then
    local cache
    cache=$(command -v ccache || true)
    CC="$cache clang" CXX="$cache clang++" CC_LD=lld CXX_LD=lld CMAKE=false \
      CPPFLAGS="-isystem $prefix/include" LDFLAGS="-L$prefix/lib -Wl,-rpath,$prefix/lib" \
      meson setup "$folder" --wrap-mode=nofallback -Doptimization=0 -Db_ndebug=false \
      -Dfortran_link_args="-Wl,-rpath-link,$prefix/lib"
    touch "$folder/.started"
  fi
  compile "$folder" -k 0

  local package
  for package in "${CURRENT_REPORTED[@]}"; do
    basename "$prefix/conda-meta/$package"-[0-9]*.json | sed -E 's/-([^-]+)-[^-]+$/ \1/'
  done
  run_tests "$folder" --timeout-multiplier 5 "$@"
}
