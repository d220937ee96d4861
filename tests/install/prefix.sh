# shellcheck shell=bash
# meson install, and then pkg-config and CMake, after the prefix has been moved.
source "$SOURCE/tests/install/common.sh"

git clone --quiet "$SOURCE" source
(
  cd source
  export DESTDIR=$PWD/../staged
  meson setup build --prefix=/opt/dquob -Dtests=false -Dexamples=false
  meson install -C build
)
mv staged/opt/dquob moved
rmdir staged/opt staged
diff -r source/include moved/include
rm -rf source

prefix=$PWD/moved
libdir=$(dirname "$(find "$prefix" -name libdquob.so)")
readelf -d "$libdir/libdquob.so" | grep -F 'soname: [libdquob.so.0]'
[[ -z $(nm -D --defined-only "$libdir/libdquob.so" | grep -vE ' (dquob_|_Z[A-Z]+5dquob)') ]]
tool_filters "$prefix/bin/dquob"
for script in bash:bash-completion/completions/dquob zsh:zsh/site-functions/_dquob \
  fish:fish/vendor_completions.d/dquob.fish; do
  "$prefix/bin/dquob" completion "${script%:*}" | cmp - "$prefix/share/${script#*:}"
done

export PKG_CONFIG_PATH=$libdir/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
# Users link nothing that the public headers do not mention.
[[ -z $(pkg-config --libs-only-l dquob | xargs -n 1 | grep -vxE -- '-l(dquob|absl_.*|rt|atomic)') ]]
[[ $(pkg-config --libs-only-l dquob-c | xargs) == -ldquob ]]
for header in "$prefix"/include/dquob/*.h; do echo "#include <dquob/${header##*/}>"; done >all.cc
# shellcheck disable=SC2046
{
  c++ -std=c++20 -fsyntax-only all.cc $(pkg-config --cflags dquob)
  cc -std=c99 -Wall -Wextra -pedantic -Werror -fsyntax-only heat.c $(pkg-config --cflags dquob-c)
  mkdir actions
  cc -shared -fPIC ppm2ppb.c -o actions/ppm2ppb.so $(pkg-config --cflags dquob-c)

  c++ -std=c++20 reader.cc -o reader $(pkg-config --cflags --libs dquob)
  cc heat.c -o c_heat $(pkg-config --cflags --libs dquob-c)
  LD_LIBRARY_PATH=$libdir reads ./c_heat ./reader "$FILTER"
  if command -v gfortran; then
    gfortran $(pkg-config --variable=fortran_source dquob-c) heat.f90 -o fortran_heat \
      $(pkg-config --libs dquob-c)
    LD_LIBRARY_PATH=$libdir reads ./fortran_heat ./reader "$FILTER"
  fi
}

cp "$SOURCE/tests/install/cmake/CMakeLists.txt" .
cmake -B cmake -G Ninja -DCMAKE_PREFIX_PATH="$prefix"
cmake --build cmake
reads cmake/c_heat cmake/reader "$FILTER"
if command -v gfortran; then reads cmake/fortran_heat cmake/reader "$FILTER"; fi
# A producer in C needs no Abseil, and a later version than this is not found.
cmake -B cmake -DCMAKE_DISABLE_FIND_PACKAGE_absl=ON -DONLY_C=0.1
cmake --build cmake
if cmake -B cmake -DONLY_C=999; then false; fi
