# The Python package is optional.
[[ -e build/python/python3 ]] && python3 -c 'import numpy' || exit 77
