# shellcheck shell=bash
# Installs the system packages that a build needs.

# shellcheck disable=SC2034  # Used by build.sh.
BUILD_PACKAGES=(
  g++ meson ninja-build pkg-config python3 ccache
  libabsl-dev libflatbuffers-dev flatbuffers-compiler libzmq3-dev cppzmq-dev
  tzdata libsimdjson-dev libutf8proc-dev zlib1g-dev libhwy-dev libcli11-dev libgtest-dev libgmock-dev
  libre2-dev libmd-dev libnats-dev nats-server openssl
  libzstd-dev liblz4-dev libnetcdf-dev prometheus-cpp-dev libmicrohttpd-dev curl
  pybind11-dev python3-dev python3-numpy python3-pytest
  python3-flatbuffers python3-pandas python3-netcdf4 python3-matplotlib
)
# shellcheck disable=SC2034  # Only the tests need these, so the demo does not wait for them.
TEST_PACKAGES=(python3-xarray openmpi-bin libopenmpi-dev)

is_installed() {
  # Before Debian 12 and Ubuntu 23.04, cppzmq came as a part of libzmq3-dev.
  [[ $1 == cppzmq-dev && -e /usr/include/zmq.hpp ]] && return
  [[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null) =~ (^|$'\n')installed ]]
}

# Installs those of the named packages that are missing. Without apt it does nothing, and Meson
# then finds each library or falls back on its wrap.
install_missing() {
  command -v apt-get >/dev/null || return 0
  local package missing=() available=() as_root=()
  for package in "$@"; do
    is_installed "$package" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  echo "dev: installing with apt-get: ${missing[*]}" >&2
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "dev: sudo is missing; as root, run: apt-get install ${missing[*]}" >&2
      exit 1
    fi
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get -qq update
  for package in "${missing[@]}"; do
    if [[ -n $(apt-cache madison "$package") ]]; then
      available+=("$package")
    else
      echo "dev: this release has no package $package; going on without it" >&2
    fi
  done
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq install --no-install-recommends "${available[@]}"
}
