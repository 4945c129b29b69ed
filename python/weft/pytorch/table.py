"""The table of lowerings: for an operator of ATen, a function that takes the same arguments with Weft's tensors."""

import functools
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import torch
from torch import fx
from torch._decomp import core_aten_decompositions, get_decompositions

aten = torch.ops.aten
Sizes = Sequence[int]
Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Lowering:
    function: Callable[..., Any]
    accepts: Callable[[fx.Node], bool]

    @functools.cached_property
    def parameters(self) -> frozenset[str]:
        return frozenset(inspect.signature(self.function).parameters)


LOWERINGS: dict[Any, Lowering] = {}


def lower(*operators: Any, accepts: Callable[[fx.Node], bool] = lambda _: True) -> Callable[[Function], Function]:
    """A node for which `accepts` is false, or which has a keyword that the function lacks, runs in PyTorch.

    Parameters with these names get facts about the node:
    result: the dtype of its result.
    device: the device that the graph is for.
    used: the positions of those of its results that are read.
    orders: for each tensor among its operands, the order in which PyTorch would have the dimensions in memory.
    """

    def register(function: Function) -> Function:
        LOWERINGS.update(dict.fromkeys(operators, Lowering(function, accepts)))
        return function

    return register


def argument(node: fx.Node, position: int, name: str, default: Any = None) -> Any:
    return node.args[position] if position < len(node.args) else node.kwargs.get(name, default)


@functools.cache
def decompositions() -> dict[Any, Callable[..., Any]]:
    """PyTorch's rules that lead to its core operators, and some more, without those that Weft has a lowering for."""
    more = [
        aten._native_batch_norm_legit.no_stats,
        aten._native_batch_norm_legit_functional,
        aten.native_batch_norm_backward,
        aten.native_dropout_backward,
        aten.native_group_norm,
        aten.leaky_relu,
        aten.elu,
        aten.upsample_bilinear2d,
        aten.upsample_nearest2d,
    ]
    rules = {**core_aten_decompositions(), **get_decompositions(more)}
    return {operator: rule for operator, rule in rules.items() if operator not in LOWERINGS}
