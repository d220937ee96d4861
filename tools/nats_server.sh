# shellcheck shell=bash
# Provides a current nats-server, so that the JetStream tests run on it as well as on the system's.

DEBIAN_KEYRING=/usr/share/keyrings/debian-archive-keyring.gpg

# Unpacks the package of Debian unstable, whose program needs only the C library. apt gets a source
# list and a state folder of its own, so the system's stay as they are.
unpack_nats_server() (
  command -v apt-get >/dev/null && [[ -e $DEBIAN_KEYRING ]] || exit 1
  cd "$1" && mkdir -p apt/lists/partial apt/none bin || exit
  echo "deb [signed-by=$DEBIAN_KEYRING] http://deb.debian.org/debian unstable main" >apt/sources.list
  local apt=(
    apt-get -qq -o Dir::Etc::SourceList="$PWD/apt/sources.list" -o Dir::Etc::SourceParts="$PWD/apt/none"
    -o Dir::State::Lists="$PWD/apt/lists" -o Dir::Cache="$PWD/apt" -o Acquire::Languages=none
    -o APT::Sandbox::User="$(id -un)"
  )
  "${apt[@]}" update && "${apt[@]}" download nats-server/unstable || exit
  dpkg-deb -x ./*.deb apt/files && mv apt/files/usr/*bin/nats-server apt/ || exit
  apt/nats-server --version >/dev/null && mv apt/nats-server bin/ && rm -r ./*.deb apt
)

# Leaves it in the user's cache, where tests/jetstream/nats_servers.py looks. Without it the tests
# named jetstream_current_* are skipped.
install_current_nats_server() {
  local prefix=${XDG_CACHE_HOME:-$HOME/.cache}/dquob/nats-server
  [[ ! -x $prefix/bin/nats-server ]] || return 0
  echo "dev: putting a current nats-server into $prefix" >&2
  mkdir -p "$prefix"
  unpack_nats_server "$prefix" && return
  rm -rf "$prefix"
  echo "dev: going on without a current nats-server" >&2
}

# For CI, where those tests must not be skipped.
require_current_nats_server() {
  install_current_nats_server
  [[ -x ${XDG_CACHE_HOME:-$HOME/.cache}/dquob/nats-server/bin/nats-server ]]
}
