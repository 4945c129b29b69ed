"""Lowerings of elementwise operators, reductions, and those that make tensors."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import fx

import weft
from weft import Device, DType, Tensor

from .table import Sizes, argument, aten, lower

Operand = Tensor | bool | int | float


def is_real(dtype: DType) -> bool:
    return "float" in dtype.name


def widened(x: Tensor) -> Tensor:
    """16-bit reals are computed with as `float`."""
    return x.to(weft.promote_types(x.dtype, weft.float32))


def _overloads(packet: Any, *names: str) -> list[Any]:
    return [getattr(packet, name) for name in names if name in packet.overloads()]


def _has_result(test: Callable[[torch.dtype], bool]) -> Callable[[fx.Node], bool]:
    return lambda node: test(node.meta["val"].dtype)


def _forward(name: str, packet: Any) -> None:
    function = getattr(weft, name)
    overloads = _overloads(packet, "default", "Tensor", "Scalar", "Tensor_Tensor", "Tensor_Scalar")
    lower(*overloads)(lambda *operands: function(*operands))


def _expression(packet: Any, code: str, accepts: Callable[[fx.Node], bool] = lambda _: True) -> None:
    """The operands are converted to the dtype of the result."""
    overloads = _overloads(packet, "default", "Tensor", "Scalar")
    lower(*overloads, accepts=accepts)(lambda *operands, result: weft.map(operands, code, result, result))


_SAME_NAMES = """
    abs neg reciprocal sqrt rsqrt erf exp log sin cos tanh sigmoid relu logical_not logical_and logical_or logical_xor
    mul div pow maximum minimum eq ne lt le gt ge silu
"""
for _name in _SAME_NAMES.split():
    _forward(_name, getattr(aten, _name))
for _name in "acos acosh asin asinh atan atanh cosh sinh tan erfc exp2 expm1 log10 log1p log2".split():
    _expression(getattr(aten, _name), f"{_name}(x)")

_REAL, _WHOLE = (
    _has_result(lambda dtype: dtype.is_floating_point),
    _has_result(lambda dtype: not dtype.is_floating_point),
)
_expression(aten.atan2, "atan2(x, y)")
_expression(aten.floor, "floor(x)", _REAL)
_expression(aten.ceil, "ceil(x)", _REAL)
_expression(aten.trunc, "trunc(x)", _REAL)
_expression(aten.round, "rint(x)", _REAL)
_expression(aten.fmod, "fmod(x, y)", _REAL)
_expression(aten.sign, "(x > 0) - (x < 0)")
_expression(aten.bitwise_and, "x & y")
_expression(aten.bitwise_or, "x | y")
_expression(aten.bitwise_xor, "x ^ y")
_expression(aten.threshold_backward, "y <= z ? 0 : x")
_expression(aten.hardtanh_backward, "y <= z || y >= w ? 0 : x")


@lower(aten.add.Tensor, aten.add.Scalar)
def add(a: Operand, b: Operand, alpha: float = 1) -> Tensor:
    return weft.add(a, b if alpha == 1 else b * alpha)


@lower(aten.sub.Tensor, aten.sub.Scalar)
def sub(a: Operand, b: Operand, alpha: float = 1) -> Tensor:
    return weft.sub(a, b if alpha == 1 else b * alpha)


def _divides_by_positive_number(node: fx.Node) -> bool:
    """PyTorch raises an error for a whole number that is divided by zero."""
    return (
        _WHOLE(node) and isinstance(node.args[1], int) and 0 < node.args[1] <= torch.iinfo(node.meta["val"].dtype).max
    )


@lower(aten.div.Tensor_mode, aten.div.Scalar_mode, accepts=_divides_by_positive_number)
def quotient(a: Tensor, b: int, *, rounding_mode: str, result: DType) -> Tensor:
    return weft.map([a, b], "x / y - (x % y < 0)" if rounding_mode == "floor" else "x / y", result, result)


_expression(aten.remainder, "x % y + (x % y < 0 ? y : 0)", _divides_by_positive_number)


@lower(aten.bitwise_not.default)
def bitwise_not(x: Tensor) -> Tensor:
    return weft.logical_not(x) if x.dtype == weft.bool_ else weft.map(x, "~x")


@lower(aten.isnan.default)
def isnan(x: Tensor) -> Tensor:
    return weft.ne(x, x)


@lower(aten.isinf.default)
def isinf(x: Tensor) -> Tensor:
    return weft.eq(abs(widened(x)), math.inf)


@lower(aten.where.self)
def where(condition: Tensor, a: Tensor, b: Tensor) -> Tensor:
    return weft.where(condition, a, b)


@lower(aten.clamp.default, aten.clamp.Tensor)
def clamp(x: Tensor, min: Operand | None = None, max: Operand | None = None) -> Tensor:
    raised = x if min is None else weft.maximum(x, min)
    return raised if max is None else weft.minimum(raised, max)


@lower(aten.hardtanh.default)
def hardtanh(x: Tensor, min_val: float = -1, max_val: float = 1) -> Tensor:
    return weft.map([x, min_val, max_val], "x < y ? y : x > z ? z : x", x.dtype, x.dtype)


@lower(aten.gelu.default)
def gelu(x: Tensor, approximate: str = "none") -> Tensor:
    return weft.gelu(x, approximate)


@lower(aten._to_copy.default, aten.clone.default, aten.lift_fresh_copy.default)
def converted(x: Tensor, *, result: DType) -> Tensor:
    return x.clone() if x.dtype == result else x.to(result)


lower(torch.ops.prims.convert_element_type.default)(lambda x, _, *, result: converted(x, result=result))
lower(aten.true_divide.Tensor, aten.true_divide.Scalar)(lambda a, b: weft.div(a, b))


@lower(aten.copy.default)
def copy(x: Tensor, source: Tensor, non_blocking: bool = False) -> Tensor:
    return source.to(x.dtype).expand(x.shape).clone()


# Reductions.


def _reduction(name: str, *operators: Any) -> None:
    method = getattr(Tensor, name)

    @lower(*operators)
    def reduce(x: Tensor, dim: int | Sizes | None = None, keepdim: bool = False, *, result: DType) -> Tensor:
        reduced: Tensor = method(x if name in ("any", "all") else x.to(result), dim, keepdim)
        return reduced.to(result)


_reduction("sum", aten.sum.default, aten.sum.dim_IntList)
_reduction("mean", aten.mean.default, aten.mean.dim)
_reduction("prod", aten.prod.default, aten.prod.dim_int)
_reduction("amax", aten.amax.default, aten.max.default)
_reduction("amin", aten.amin.default, aten.min.default)
_reduction("any", aten.any.default, aten.any.dim)
_reduction("all", aten.all.default, aten.all.dim)
lower(aten.any.dims, accepts=lambda node: argument(node, 1, "dim") != [])(
    lambda x, dim=None, keepdim=False, *, result: x.any(dim, keepdim).to(result)
)
lower(aten.argmax.default)(lambda x, dim=None, keepdim=False: x.argmax(dim, keepdim))
lower(aten.argmin.default)(lambda x, dim=None, keepdim=False: x.argmin(dim, keepdim))
lower(aten.max.dim)(lambda x, dim, keepdim=False: x.max(dim, keepdim))
lower(aten.min.dim)(lambda x, dim, keepdim=False: x.min(dim, keepdim))
lower(aten.cumsum.default)(lambda x, dim, *, result: x.to(result).cumsum(dim).to(result))
lower(aten.sort.default)(lambda x, dim=-1, descending=False: x.sort(dim, descending))
lower(aten.sort.stable)(lambda x, *, stable=None, dim=-1, descending=False: x.sort(dim, descending))
lower(aten.topk.default)(lambda x, k, dim=-1, largest=True, sorted=True: x.topk(k, dim, largest))
lower(aten._local_scalar_dense.default)(lambda x: x.item())


@lower(aten.var.correction)
def var(x: Tensor, dim: Sizes | None = None, *, correction: float | None = None, keepdim: bool = False) -> Tensor:
    return x.var(dim, correction=1 if correction is None else correction, keepdim=keepdim)


@lower(aten.var_mean.correction)
def var_mean(
    x: Tensor, dim: Sizes | None = None, *, correction: float | None = None, keepdim: bool = False
) -> tuple[Tensor, Tensor]:
    return var(x, dim, correction=correction, keepdim=keepdim), x.mean(dim, keepdim)


# New tensors.


@lower(aten.full.default, aten.empty.memory_format)
def full(size: Sizes, fill_value: float = 0, *, result: DType, device: Device) -> Tensor:
    return weft.full(size, fill_value, dtype=result, device=device)


lower(aten.empty_strided.default, aten.empty_permuted.default)(
    lambda size, _, *, result, device: full(size, result=result, device=device)
)
lower(aten.scalar_tensor.default)(lambda value, *, result, device: full((), value, result=result, device=device))
lower(aten.full_like.default)(lambda x, fill_value, *, result: weft.full_like(x, fill_value, dtype=result))


def _has_exact_steps(node: fx.Node) -> bool:
    """For a whole dtype, PyTorch rounds the bounds and not the elements."""
    return _REAL(node) or not any(isinstance(bound, float) for bound in node.args)


@lower(aten.arange.start_step, accepts=_has_exact_steps)
def arange(start: float, end: float, step: float = 1, *, result: DType, device: Device) -> Tensor:
    return weft.arange(start, end, step, dtype=result, device=device)
