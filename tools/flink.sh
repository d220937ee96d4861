# shellcheck shell=bash
# Provides Flink, beside which the benchmarks of the group `nexmark` run.

FLINK_VERSION=2.1.0
FLINK_PREFIX=${XDG_CACHE_HOME:-$HOME/.cache}/dquob/flink-$FLINK_VERSION

# Leaves its jars in the user's cache. They need none of the Python that the package asks for.
install_flink() {
  [[ ! -e $FLINK_PREFIX/pyflink/lib/flink-dist-$FLINK_VERSION.jar ]] || return 0
  if ! command -v micromamba >/dev/null; then
    echo "dev: micromamba is needed on PATH, to install Flink from conda-forge" >&2
    return 1
  fi
  echo "dev: putting Flink into $FLINK_PREFIX" >&2
  rm -rf "$FLINK_PREFIX"
  micromamba create --quiet --yes --prefix "$FLINK_PREFIX" --no-deps --override-channels \
    --channel conda-forge "apache-flink-libraries=$FLINK_VERSION"
}

# build_flink_side FOLDER: compiles bench/nexmark/flink/ into it, and links the jars as FOLDER/lib.
build_flink_side() {
  rm -rf "$1"
  mkdir -p "$1"
  ln -s "$FLINK_PREFIX/pyflink/lib" "$1/lib"
  cp -r bench/nexmark/flink/META-INF "$1"
  javac -proc:none -classpath "$1/lib/*" -d "$1" bench/nexmark/flink/*.java
}
