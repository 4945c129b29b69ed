"""Tensors on their way between PyTorch and Weft."""

import operator
from collections.abc import Sequence
from itertools import chain, compress, count
from typing import Any

import torch
from torch.utils._pytree import tree_map_only

import weft

DTYPES = {getattr(torch, dtype.name): dtype for dtype in weft.DType if not dtype.name.startswith("complex")}
_BITS = {1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64}


def borrow(tensor: torch.Tensor, device: weft.Device) -> weft.Tensor:
    return weft.borrow(tensor.data_ptr(), tensor.shape, tensor.stride(), DTYPES[tensor.dtype], device)


def copy_in(tensor: torch.Tensor, device: weft.Device) -> weft.Tensor:
    return weft.from_dlpack(tensor.detach(), device).clone()


def hand_over(tensor: weft.Tensor) -> torch.Tensor:
    """PyTorch gets the memory itself if it is the host's."""
    if tensor.device.shares_host_memory:
        return torch.from_dlpack(tensor)
    order = dimension_order(tensor.stride())
    packed = torch.from_dlpack(tensor.permute(order).__dlpack__(copy=True))
    return packed.permute(inverse(order))


def dimension_order(strides: Sequence[int]) -> list[int]:
    """The outermost in memory comes first."""
    return sorted(range(len(strides)), key=lambda dim: -strides[dim])


def inverse(order: Sequence[int]) -> list[int]:
    return sorted(range(len(order)), key=order.__getitem__)


def in_order(tensor: weft.Tensor, order: Sequence[int]) -> weft.Tensor:
    """Dense from the start of its memory, with its dimensions in that order."""
    turned = tensor.permute(order)
    if turned.is_contiguous() and turned.storage_offset() == 0:
        return tensor
    return turned.clone(weft.contiguous_format).permute(inverse(order))


def run_in_pytorch(operator: Any, device: weft.Device, /, *args: Any, **kwargs: Any) -> Any:
    args, kwargs = tree_map_only(weft.Tensor, hand_over, (args, kwargs))
    return tree_map_only(torch.Tensor, lambda result: copy_in(result, device), operator(*args, **kwargs))


class SharedInput:
    """An input of a graph on a device that reads PyTorch's memory in place. A weight keeps its buffer between calls."""

    def __init__(self, device: weft.Device) -> None:
        self._device = device
        self._last: tuple[object, weft.Tensor] | None = None

    def __call__(self, tensor: torch.Tensor) -> weft.Tensor:
        last, place = self._last, (tensor.data_ptr(), tensor.shape, tensor.stride())
        if last is None or last[0] != place:
            last = self._last = place, borrow(tensor, self._device)
        return last[1]


class CopiedInput:
    """An input on a device with its own memory. It is sent again only if its bits have changed.

    PyTorch's count of versions will not do, since a write through `.data` or NumPy leaves it as it was.
    """

    def __init__(self, device: weft.Device) -> None:
        self._device = device
        self._last: tuple[torch.Tensor, weft.Tensor] | None = None

    def __call__(self, tensor: torch.Tensor) -> weft.Tensor:
        last, bits = self._last, tensor.detach().view(_BITS[tensor.element_size()])
        if last is None or not torch.equal(last[0], bits):
            last = self._last = bits.clone(), borrow(tensor, self._device)
        return last[1]


class Inputs:
    """Takes the inputs of a graph: tensors, and numbers, which stay as they are."""

    def __init__(self, are_tensors: Sequence[bool], are_fixed: Sequence[bool], device: weft.Device) -> None:
        """PyTorch has checked the sizes and strides of a fixed tensor, so only its address can differ between calls."""
        kind = SharedInput if device.shares_host_memory else CopiedInput
        self._takers = [kind(device) if is_tensor else lambda number: number for is_tensor in are_tensors]
        self._are_fixed = [is_fixed and device.shares_host_memory for is_fixed in are_fixed]
        self._fixed = list(compress(count(), self._are_fixed))
        self._others = list(compress(count(), map(operator.not_, self._are_fixed)))
        self._addresses: list[int | None] = [None] * len(self._fixed)
        self._values: list[Any] = [None] * len(are_tensors)

    def __call__(self, args: Sequence[Any]) -> list[Any]:
        # A model has hundreds of weights, so no Python code runs for one that has not moved.
        addresses: list[int | None] = list(map(torch.Tensor.data_ptr, compress(args, self._are_fixed)))
        values = self._values.copy()
        for position in chain(compress(self._fixed, map(operator.ne, addresses, self._addresses)), self._others):
            values[position] = self._takers[position](args[position])
        self._addresses, self._values = addresses, values
        return values
