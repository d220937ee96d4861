# shellcheck shell=bash
# A wheel, installed once its source has gone.
source "$SOURCE/tests/install/common.sh"
enter_environment

git clone --quiet "$SOURCE" source
cd source
# ccache knows the files by their paths from a build folder of this depth.
export PIP_CONFIG_SETTINGS=builddir=build
python -m pip wheel --no-build-isolation --no-deps --wheel-dir ../wheels .
cd ..
rm -rf source

python -m pip install wheels/dquob-*.whl
package_works
# The wheel holds the package and the command, and nothing meant for a prefix.
python -m zipfile --list wheels/dquob-*.whl | tail -n +2 >contents
[[ -z $(grep -vE '^dquob(/|-.*\.dist-info/|-.*\.data/scripts/dquob )' contents) ]]
