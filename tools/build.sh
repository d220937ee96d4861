# shellcheck shell=bash
# Configures, compiles and tests a build folder.

source "$(dirname "${BASH_SOURCE[0]}")/duckdb.sh"
source "$(dirname "${BASH_SOURCE[0]}")/nats_server.sh"
source "$(dirname "${BASH_SOURCE[0]}")/promtool.sh"

JOBS=${JOBS:-$(getconf _NPROCESSORS_ONLN)}

# Meson uses ccache when it finds it. These settings let it cache files that use a precompiled
# header, and let checkouts in different places share what they compile.
export CCACHE_SLOPPINESS=${CCACHE_SLOPPINESS:-include_file_ctime,include_file_mtime,pch_defines,time_macros}
export CCACHE_BASEDIR=${CCACHE_BASEDIR:-$PWD}
export CCACHE_NOHASHDIR=1

# The Python to build the package for: the one on PATH if it can run the tests, else the system's.
python_program() {
  local program
  for program in python3 /usr/bin/python3; do
    "$program" -c 'import sys, numpy, pytest; print(sys.executable)' 2>/dev/null && return
  done
  return 0
}

# prepare FOLDER [MESON_OPTION...]: makes the build folder, or applies the options to the one there.
prepare() {
  local folder=$1
  shift
  install_missing "${BUILD_PACKAGES[@]}"
  if [[ ! -e $folder/build.ninja ]]; then
    if command -v ld.lld >/dev/null; then export CC_LD=${CC_LD:-lld} CXX_LD=${CXX_LD:-lld}; fi
    meson setup "$folder" -Dpython_program="$(python_program)" "$@"
  elif (($#)); then
    meson configure "$folder" "$@"
  fi
}

# compile FOLDER [TARGET...]
compile() {
  ninja -j "$JOBS" -C "$@"
}

# run_tests FOLDER [MESON_TEST_ARGUMENT...]: the last line printed is "N passed, N failed".
run_tests() {
  local log=$1/meson-logs/testlog.json status=0
  install_missing "${TEST_PACKAGES[@]}"
  install_duckdb
  install_promtool
  install_current_nats_server
  rm -f "$log"
  meson test --no-rebuild --print-errorlogs --num-processes "$JOBS" -C "$@" || status=$?
  [[ ! -e $log ]] || python3 -B tools/count_tests.py "$log"
  return "$status"
}

# sanitize address|thread
sanitize() {
  local folder sanitizers
  case $1 in
    address)
      folder=build-asan sanitizers=address,undefined
      export UBSAN_OPTIONS=${UBSAN_OPTIONS:-halt_on_error=1:print_stacktrace=1}
      ;;
    thread)
      folder=build-tsan sanitizers=thread
      export TSAN_OPTIONS=${TSAN_OPTIONS:-halt_on_error=1:second_deadlock_stack=1}
      if [[ -e tests/tsan.supp ]]; then TSAN_OPTIONS+=":suppressions='$PWD/tests/tsan.supp'"; fi
      ;;
    *)
      echo "dev: no sanitizer '$1'; choose address or thread" >&2
      exit 2
      ;;
  esac
  # Compiling takes far longer than the tests do, so: no optimisation, and only line tables.
  prepare "$folder" -Db_sanitize="$sanitizers" -Db_lundef=false -Db_ndebug=false \
    -Doptimization=0 -Dcpp_args=-g1 -Dc_args=-g1
  compile "$folder" test-parts
  run_tests "$folder" --timeout-multiplier 5
}
