# The libraries of the Python examples are optional. ozone.nc stands in for a model's output.
[[ -e build/python/python3 ]] && python3 -c 'import matplotlib, netCDF4, pandas' || exit 77
python3 - <<'END'
import netCDF4, numpy
with netCDF4.Dataset("ozone.nc", "w") as file:
    for name, size in {"time": 24, "plev": 19, "lat": 2, "lon": 3}.items():
        file.createDimension(name, size)
    file.createVariable("time", "f8", ["time"]).units = "days since 1850-01-01"
    file["time"][:] = 15.5 + 30 * numpy.arange(24)
    file.createVariable("o3", "f4", list(file.dimensions), fill_value=1e20)[:, 1:] = 4e-6
END
