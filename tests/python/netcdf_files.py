"""Writes NetCDF files, and reads them through the tool."""

import json
import subprocess

import numpy as np
import pytest

from conftest import BUILD, PATIENCE

netcdf = pytest.importorskip("netCDF4")
CLASSIC = ["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA"]
FORMATS = [*CLASSIC, "NETCDF4_CLASSIC", "NETCDF4"]


def add(file, name, dims, values, options=None, **attributes):
    """Stores `values` as they are. A dimension is made where it is first used."""
    values = np.asarray(values)
    for dim, length in zip(dims.split(), values.shape, strict=True):
        if dim not in file.dimensions:
            file.createDimension(dim, length)
    dtype = str if values.dtype.kind in "UO" else values.dtype
    fill = attributes.pop("_FillValue", None)
    variable = file.createVariable(name, dtype, dims.split(), fill_value=fill, **(options or {}))
    variable.set_auto_maskandscale(False)
    variable.setncatts(attributes)
    if values.size:
        variable[...] = values.astype(object) if dtype is str else values
    return variable


def create(path, times=(0.0, 1.0), form="NETCDF4", unlimited=True, **attributes):
    file = netcdf.Dataset(path, "w", format=form)
    file.createDimension("time", None if unlimited else len(times))
    add(file, "time", "time", times, **{"units": "days since 2001-01-01"} | attributes)
    return file


def run(path, sql="SELECT * FROM f", *options, code=0, **streams):
    """The events, and the messages."""
    command = [BUILD / "cli" / "dquob", "run", f"f={path}", "-e", sql, *options]
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=PATIENCE, check=False, **streams
    )
    assert done.returncode == code, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()], done.stderr


def column(path, expression, *options):
    """Its value in each event. Nothing may be warned of."""
    events, messages = run(path, f"SELECT {expression} AS value FROM f", *options)
    assert messages == ""
    return [event["value"] for event in events]


def refusal(path, *options, **streams):
    events, message = run(path, "SELECT * FROM f", *options, code=2, **streams)
    assert events == []
    return message
