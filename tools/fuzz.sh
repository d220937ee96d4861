# shellcheck shell=bash
# Builds the fuzzers, for which it needs Clang.

# In order of preference. Before 16, Clang cannot compile the ranges of libstdc++.
CLANG_VERSIONS=(19 20 21 18 17 16)

# Prints the name of a Clang++ that has libFuzzer, which it installs if need be.
find_clang() {
  local version
  if ! command -v apt-get >/dev/null; then
    echo clang++
    return
  fi
  for version in "${CLANG_VERSIONS[@]}"; do
    if is_installed "clang-$version" && is_installed "libclang-rt-$version-dev"; then
      echo "clang++-$version"
      return
    fi
  done
  for version in "${CLANG_VERSIONS[@]}"; do
    install_missing "clang-$version" "libclang-rt-$version-dev" >&2 || exit
    if is_installed "clang-$version"; then
      echo "clang++-$version"
      return
    fi
  done
  echo "dev: fuzzing needs Clang 16 or later; install one, and name it in FUZZ_CXX" >&2
  exit 1
}

# fuzz [ARGUMENT...]: those of fuzz.py.
fuzz() {
  local folder=build-fuzz level=1 clang ccache
  # Optimising would double the time of the build, which is nearly all that a quick run takes.
  if [[ " $* " == *" --quick "* ]]; then folder=build-fuzz-quick level=0; fi
  if [[ ! -e $folder/build.ninja && " $* " != *" --help "* ]]; then
    install_missing "${BUILD_PACKAGES[@]}"
    clang=${FUZZ_CXX:-$(find_clang)}
    ccache=$(command -v ccache || true)
    CXX="$ccache $clang" CC="$ccache ${clang/clang++/clang}" prepare "$folder" -Dfuzz=true \
      -Db_sanitize=address,undefined -Db_lundef=false -Db_ndebug=false -Doptimization="$level" \
      "-Dcpp_args=-gline-tables-only -fpch-instantiate-templates -Xclang -fno-pch-timestamp"
  fi
  exec python3 -B tools/fuzz.py --jobs "$JOBS" --folder "$folder" "$@"
}
