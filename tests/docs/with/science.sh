# The libraries of the Python examples are optional.
[[ -e build/python/python3 ]] && python3 -c 'import matplotlib, pandas, xarray' || exit 77
