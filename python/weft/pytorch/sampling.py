"""Lowerings that draw random numbers. These are Weft's own, so they differ from those of eager PyTorch."""

import torch

import weft
from weft import Device, DType, Tensor

from .table import Sizes, aten, lower


def _generator() -> weft.Generator:
    """Its seed comes from PyTorch's, so `torch.manual_seed` makes a run repeatable."""
    return weft.Generator(int(torch.randint(1 << 62, ())))


@lower(aten.rand.default)
def rand(size: Sizes, *, result: DType, device: Device) -> Tensor:
    return weft.rand(size, _generator(), dtype=result, device=device)


@lower(aten.randn.default)
def randn(size: Sizes, *, result: DType, device: Device) -> Tensor:
    return weft.randn(size, _generator(), dtype=result, device=device)


lower(aten.rand_like.default)(lambda x, *, result: rand(x.shape, result=result, device=x.device))
lower(aten.randn_like.default)(lambda x, *, result: randn(x.shape, result=result, device=x.device))


@lower(aten.bernoulli.p)
def bernoulli(x: Tensor, p: float, *, result: DType) -> Tensor:
    return (rand(x.shape, result=weft.float32, device=x.device) < p).to(result)


@lower(aten.native_dropout.default)
def dropout(x: Tensor, p: float, train: bool | None) -> tuple[Tensor, Tensor]:
    dropped = 0 if train is False else p
    is_kept = bernoulli(x, 1 - dropped, result=weft.bool_)
    return x * is_kept * (1 / (1 - dropped) if dropped < 1 else 0), is_kept
