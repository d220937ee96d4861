# shellcheck shell=bash
# Installs a copy of the checkout in each way that a user may, and uses what was installed.

INSTALL_WAYS=(prefix subproject wheel git)
INSTALL_PACKAGES=(git cmake gfortran python3-mesonpy python3-pip python3-venv)

# check_install [WAY...] [-DOPTION=VALUE...]
check_install() {
  local word ways=() options=()
  for word in "$@"; do
    if [[ $word == -D* ]]; then
      options+=("$word")
    elif [[ " ${INSTALL_WAYS[*]} " == *" $word "* ]]; then
      ways+=("$word")
    else
      echo "dev: no way '$word'; choose from: ${INSTALL_WAYS[*]}" >&2
      exit 2
    fi
  done
  ((${#ways[@]})) || ways=("${INSTALL_WAYS[@]}")
  prepare build
  install_missing "${INSTALL_PACKAGES[@]}"

  # The objects of build/ can stand for others only if nothing is to be compiled differently.
  export REUSABLE=
  if [[ -z ${CC:-}${CXX:-}${options[*]} ]]; then
    compile build libdquob.a
    REUSABLE=$PWD/build
  fi

  scratch=$(mktemp -d -t dquob-install.XXXXXX)
  trap 'rm -rf "$scratch"' EXIT
  mkdir "$scratch"/{bin,dquob,tmp}
  tar -c --anchored --exclude=./.git --exclude=./build --exclude='./build-*' . |
    tar -x -C "$scratch/dquob"
  git -C "$scratch/dquob" init --quiet
  git -C "$scratch/dquob" add --all
  git -C "$scratch/dquob" -c user.name=dev -c user.email= commit --quiet --no-gpg-sign -m Copy

  # Each build is set up as build/ is, so that ccache already has what it compiles.
  python3 -B tools/meson_like.py build "${options[@]}" >"$scratch/bin/meson"
  chmod +x "$scratch/bin/meson"

  local way started
  for way in "${ways[@]}"; do
    mkdir "$scratch/$way"
    started=$SECONDS
    if ! (
      cd "$scratch/$way"
      unset PYTHONPATH LD_LIBRARY_PATH
      PATH=$scratch/bin:$PATH TMPDIR=$scratch/tmp CCACHE_BASEDIR=$scratch SOURCE=$scratch/dquob \
        bash -euxo pipefail "$scratch/dquob/tests/install/$way.sh"
    ) >"$scratch/$way.log" 2>&1; then
      tail -n 60 "$scratch/$way.log"
      echo "check-install: $way failed"
      exit 1
    fi
    echo "check-install: $way passed in $((SECONDS - started)) s"
  done
}
