#!/usr/bin/env bash
# Runs the comparison in the Python that has DuckDB. Meson takes 77 for a skip.
cd "$(dirname "${BASH_SOURCE[0]}")" || exit
source ../../tools/duckdb.sh
if [[ ! -x $DUCKDB_PREFIX/bin/python ]]; then
  echo "skipped: DuckDB is missing; with micromamba on PATH, ./dev test fetches it"
  exit 77
fi
export PYTHONPATH=$PWD/../../bench # For the generator and the queries of Nexmark.
exec "$DUCKDB_PREFIX/bin/python" -B -m unittest duckdb_test joins_test analytics_test nexmark_test "$@"
