"""Tensors on any OpenCL device, with PyTorch's names. See doc/python.md."""

import numpy as _numpy

from ._core import *  # noqa: F403
from ._core import Device, DType, Generator, Stream, Tensor, from_dlpack, get_default_dtype

uint8, uint16, uint32, uint64 = DType.uint8, DType.uint16, DType.uint32, DType.uint64
int8, int16, int32, int64 = DType.int8, DType.int16, DType.int32, DType.int64
float16, bfloat16, float32, float64 = DType.float16, DType.bfloat16, DType.float32, DType.float64
complex64, complex128, bool_ = DType.complex64, DType.complex128, DType.bool


def tensor(
    data: object, *, dtype: DType | None = None, device: Device | None = None, requires_grad: bool = False
) -> Tensor:
    """Copies a number, nested lists or an array. Python's own reals get the default dtype."""
    if isinstance(data, Tensor):
        source = data.detach().to(device or data.device)
    else:
        array = _numpy.asarray(data, order="C")
        if array.dtype.kind not in "biufc":
            raise TypeError(f"tensor: the elements are of the type {array.dtype}, not numbers")
        if array.dtype.kind in "fc" and not hasattr(data, "dtype"):
            is_wide = get_default_dtype() == float64
            dtype = dtype or (get_default_dtype() if array.dtype.kind == "f" else complex128 if is_wide else complex64)
        if dtype in (float32, complex64) and _numpy.can_cast(array.dtype, dtype.name, "same_kind"):
            array = array.astype(dtype.name, copy=False)  # Not every device has float64.
        source = from_dlpack(array.astype(array.dtype.newbyteorder("="), copy=False), device)
    return source.to(dtype or source.dtype).clone().requires_grad_(requires_grad)


def manual_seed(seed: int, device: Device | None = None) -> None:
    """Seeds the device's default generator."""
    Generator.default_for(device).manual_seed(seed)


def synchronize(device: Device | None = None) -> None:
    """Waits for the device's current stream."""
    Stream.current(device).synchronize()
