# libnetcdf is optional. ozone.nc stands in for a model's output.
[[ -e build/python/python3 && -e build/cli/netcdf/netcdf_location.h ]] && python3 -c 'import netCDF4' || exit 77
python3 - <<'END'
import netCDF4, numpy
with netCDF4.Dataset("ozone.nc", "w") as file:
    coordinates = {
        "time": 15.5 + 30 * numpy.arange(24),
        "plev": numpy.linspace(100_000, 100, 19),
        "lat": [-89.5, -88.5],
        "lon": [0, 1.25, 2.5],
    }
    for name, values in coordinates.items():
        file.createDimension(name, len(values))
        file.createVariable(name, "f8", [name])[:] = values
    file["time"].units = "days since 1850-01-01"
    file.createVariable("o3", "f4", list(file.dimensions), fill_value=1e20)[:, 1:] = 4e-6
END
