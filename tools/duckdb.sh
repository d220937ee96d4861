# shellcheck shell=bash
# Provides DuckDB, with whose answers tests/differential/ compares ours.

DUCKDB_PREFIX=${XDG_CACHE_HOME:-$HOME/.cache}/dquob/duckdb

# Leaves a Python that has it in the user's cache. Without it the test `differential` is skipped.
install_duckdb() {
  [[ ! -x $DUCKDB_PREFIX/bin/python ]] || return 0
  if command -v micromamba >/dev/null; then
    echo "dev: putting DuckDB into $DUCKDB_PREFIX" >&2
    micromamba create --quiet --yes --prefix "$DUCKDB_PREFIX" --override-channels \
      --channel conda-forge python-duckdb && return
    rm -rf "$DUCKDB_PREFIX"
  fi
  echo "dev: going on without DuckDB, which micromamba would fetch from conda-forge" >&2
}

# For CI, where that test must not be skipped.
require_duckdb() {
  install_duckdb
  "$DUCKDB_PREFIX/bin/python" -c 'import duckdb'
}
