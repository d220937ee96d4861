# shellcheck shell=bash
# For the scripts beside this, which ./dev check-install runs, each in an empty folder. $SOURCE is a
# git repository that holds a copy of the checkout.

trap 'jobs -p | xargs -r kill' EXIT

cp "$SOURCE"/examples/{c/heat.c,fortran/heat.f90,actions/ppm2ppb.c} .
cp "$SOURCE"/tests/install/{reader.cc,reader.py} .

# reads PRODUCER READER...: of the producer's 50 plates, the reader's filter must pass these.
reads() {
  timeout 120 "$1" ipc://plates &
  local producer=$!
  shift
  [[ $(timeout 120 "$@" ipc://plates) == $'{"step":20}\n{"step":40}' ]]
  wait "$producer"
}

FILTER='SELECT _step AS step FROM plate WHERE _step % 20 = 0 AND array_max(celsius) = 100'

# tool_filters TOOL
tool_filters() {
  printf 'site,ppb\nOslo,31.5\nBern,82\n' >air.csv
  timeout 120 "$1" pub air=air.csv --listen ipc://air &
  local producer=$! query='SELECT site FROM air WHERE ppb > 70'
  [[ $(timeout 120 "$1" sub --from ipc://air --timeout inf -e "$query") == '{"site":"Bern"}' ]]
  wait "$producer"
}

# Makes and enters a virtual environment, over a Python that has the build's tools.
enter_environment() {
  local python
  for python in ${PYTHON:-python3 /usr/bin/python3}; do
    if "$python" -c 'import mesonpy, numpy, pip'; then
      "$python" -m venv --system-site-packages --without-pip env
      PATH=$PWD/env/bin:$PATH
      export PIP_NO_INDEX=1 PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
      return
    fi
  done
  echo "no Python has meson-python, NumPy and pip; name one in PYTHON" >&2
  return 1
}

package_works() {
  [[ $(command -v dquob) == "$PWD/env/bin/dquob" ]]
  [[ $(python -c 'import dquob; print(dquob.__file__)') == "$PWD"/env/* ]]
  [[ $(dquob --version) == "dquob $(python -m pip show dquob | sed -n 's/^Version: //p')" ]]
  ls env/lib/*/site-packages/dquob/{py.typed,_native.pyi}
  tool_filters dquob
  timeout 120 python reader.py
}
