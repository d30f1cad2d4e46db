"""Files of bare arrays: NumPy, MATLAB and van Hateren's."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import IO

import numpy as np

from scenefit import Array, SceneError
from scenefit.pixels import native
from scenefit.scene import check_size
from scenefit_builtins.sources.formats.raster import Raster, import_extra

Shape = tuple[int, ...]

NPY_SIGNATURE = b"\x93NUMPY"
VAN_HATEREN = "van Hateren"
VAN_HATEREN_SHAPE = (1024, 1536)
MATLAB_TYPES = {"double": "float64", "single": "float32", "logical": "bool"} | {
    name: name for bits in (8, 16, 32, 64) for name in (f"int{bits}", f"uint{bits}")
}


def read_van_hateren(path: Path) -> Raster:
    """These files have no header: they are big-endian 16-bit values of one fixed size."""
    size, expected = path.stat().st_size, 2 * math.prod(VAN_HATEREN_SHAPE)
    if size != expected:
        raise SceneError(f"it has {size:,} bytes, but a van Hateren image has {expected:,}")
    stored = np.fromfile(path, ">u2").reshape(VAN_HATEREN_SHAPE)
    return Raster(native(stored[:, 2:-2]), VAN_HATEREN)  # The two outer columns on each side are padding.


def read_npy(path: Path) -> Raster:
    with path.open("rb") as file:
        shape, dtype = _npy_header(file)
    _check_type(dtype)
    _picture_shape(shape)
    return _raster(np.load(path), "NumPy")


def read_npz(path: Path, variable: str | None) -> Raster:
    with np.load(path) as archive:
        headers = {name: _npy_header(archive.zip.open(f"{name}.npy")) for name in archive}
        shapes = {name: shape for name, (shape, dtype) in headers.items() if dtype.kind in "biufc"}
        return _raster(archive[_choose(shapes, variable)], "NumPy")


def read_mat(path: Path, variable: str | None) -> Raster:
    import scipy.io

    major_version, _ = scipy.io.matlab.matfile_version(str(path))
    if major_version == 2:
        return _read_hdf5_mat(path, variable)
    # `whosmat` would list the variables without reading them, but it fails on MATLAB's strings and objects.
    held = scipy.io.loadmat(str(path))
    shapes = {
        name: value.shape
        for name, value in held.items()
        if isinstance(value, np.ndarray) and value.dtype.kind in "biufc" and not name.startswith("__")
    }
    name = _choose(shapes, variable)
    if held[name].dtype.kind in "iu":
        # MATLAB stores whole doubles as the smallest integers that hold them. Ask for the type that they had.
        held = scipy.io.loadmat(str(path), variable_names=[name], mat_dtype=True)
    return _raster(held[name], "MATLAB")


def _read_hdf5_mat(path: Path, variable: str | None) -> Raster:
    """Version 7.3. MATLAB stores columns first, so HDF5 sees the axes reversed."""
    h5py = import_extra("h5py", "mat")
    with h5py.File(path, "r") as file:
        classes = {
            name: np.bytes_(item.attrs.get("MATLAB_class", b"")).decode()
            for name, item in file.items()
            if isinstance(item, h5py.Dataset)
        }
        name = _choose({name: file[name].shape[::-1] for name in classes if classes[name] in MATLAB_TYPES}, variable)
        _check_type(file[name].dtype)
        return _raster(file[name][()].T.astype(MATLAB_TYPES[classes[name]], copy=False), "MATLAB")


def _npy_header(file: IO[bytes]) -> tuple[Shape, np.dtype]:
    npy = np.lib.format
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    return shape, dtype


def _choose(shapes: Mapping[str, Shape], variable: str | None) -> str:
    """The name of the array to read, whose size is then known to be within the limit."""
    pictures = [name for name, shape in shapes.items() if sum(side > 1 for side in shape) >= 2]
    listed = ", ".join(f"{name} ({'×'.join(map(str, shapes[name]))})" for name in pictures)
    if not pictures:
        raise SceneError("it holds no array of numbers with rows and columns (structs and cells are not searched)")
    if variable is None and len(pictures) > 1:
        raise SceneError(f"it holds {listed}; name the one to read in `variable`")
    if variable is not None and variable not in pictures:
        raise SceneError(f"it holds no picture named {variable!r}, only {listed}")
    name = variable or pictures[0]
    _picture_shape(shapes[name])
    return name


def _picture_shape(shape: Shape) -> Shape:
    """The shape without its axes of length 1. Raises `SceneError` unless that is one picture within the limit."""
    kept = shape if len(shape) == 2 else tuple(side for side in shape if side != 1)
    if len(kept) not in (2, 3) or kept[2:] > (4,) or 0 in kept:
        raise SceneError(f"its shape is {shape}; save one picture a file, as rows × columns with up to 4 channels last")
    check_size(*kept[:2])
    return kept


def _check_type(dtype: np.dtype) -> None:
    if dtype.kind not in "biuf":
        raise SceneError(f"it holds {dtype} values, not real numbers")


def _raster(values: Array, format: str) -> Raster:
    _check_type(values.dtype)
    return Raster(native(values.reshape(_picture_shape(values.shape))), format)
