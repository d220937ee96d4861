# shellcheck shell=bash
# pip install from a git URL.
source "$SOURCE/tests/install/common.sh"
enter_environment

# ccache knows the files by their paths from a build folder of this depth.
export PIP_CONFIG_SETTINGS=builddir=build
python -m pip install --no-build-isolation "git+file://$SOURCE"
package_works
