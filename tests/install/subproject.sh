# shellcheck shell=bash
# As a subproject of a Meson project.
source "$SOURCE/tests/install/common.sh"

git clone --quiet "$SOURCE" subprojects/dquob
cp "$SOURCE/tests/install/meson/meson.build" .
# Every path differs from those of the main build, so ccache cannot help.
export CCACHE_DISABLE=1
[[ -z $REUSABLE ]] || export LAUNCHER=$SOURCE/tests/install/reuse_objects.sh
meson setup build --force-fallback-for=dquob --buildtype=plain
meson compile -C build

# Nothing is built, tested or installed but what the project asked for.
[[ -z $(find build/subprojects -type f -executable) ]]
[[ $(meson introspect build --tests) == '[]' && $(meson introspect build --installed) == '{}' ]]

mkdir actions
cp build/ppm2ppb.so actions
reads build/c_heat build/reader "$FILTER"
if command -v gfortran; then reads build/fortran_heat build/reader "$FILTER"; fi
