"""Turns a graph of ATen's operators into calls of Weft.

The result has two parts. The inner graph runs on Weft's tensors, in whatever layout is fastest. The outer one gives
PyTorch the outputs with the strides that it expects. It also makes those that are views, so that they share memory with
their base, or with an input, as they would without Weft.
"""

import functools
import logging
import operator
from collections.abc import Callable
from typing import Any

import torch
from torch import fx
from torch._ops import OpOverload
from torch._subclasses.fake_tensor import unset_fake_temporarily
from torch.utils._pytree import tree_leaves

import weft

from . import exchange, sampling
from .runner import Runner
from .table import LOWERINGS, aten

log = logging.getLogger("weft")

# The dtype and the device come from the result, and the layout is Weft's to choose.
_IGNORED_KEYWORDS = {"dtype", "device", "layout", "pin_memory", "memory_format", "non_blocking"}

# These would see Weft's layout in place of PyTorch's.
_LAYOUT_READERS = {
    aten.as_strided,
    aten.as_strided_copy,
    aten.as_strided_scatter,
    aten.sym_stride,
    aten.sym_storage_offset,
}


def _tensors(node: fx.Node) -> list[torch.Tensor]:
    return [value for value in tree_leaves(node.meta.get("val")) if isinstance(value, torch.Tensor)]


def _is_lowered(node: fx.Node) -> bool:
    lowering = LOWERINGS.get(node.target)
    return bool(lowering and node.kwargs.keys() - _IGNORED_KEYWORDS <= lowering.parameters and lowering.accepts(node))


def _obstacle(node: fx.Node) -> str | None:
    """What keeps the whole graph from running on Weft."""
    for tensor in _tensors(node):
        if (
            tensor.dtype not in exchange.DTYPES
            or not tensor.is_cpu
            or tensor.layout != torch.strided
            or tensor.is_neg()
        ):
            return f"a {tensor.layout} tensor of {tensor.dtype} on {tensor.device}"
    reads_layout = getattr(node.target, "overloadpacket", None) in _LAYOUT_READERS and not _is_lowered(node)
    return str(node.target) if reads_layout or isinstance(node.target, torch._ops.HigherOrderOperator) else None


def find_obstacle(module: fx.GraphModule) -> str | None:
    return next(filter(None, map(_obstacle, module.graph.nodes)), None)


def _is_view(node: fx.Node) -> bool:
    if node.target is operator.getitem:
        return _is_view(node.all_input_nodes[0])
    return isinstance(node.target, OpOverload) and (node.target.is_view or node.target is aten._unsafe_view.default)


def _base(node: fx.Node) -> fx.Node:
    return _base(node.all_input_nodes[0]) if _is_view(node) else node


def _is_needless_copy(node: fx.Node) -> bool:
    """No operation of the graph writes in place, so a copy matters only if an output shares its memory."""

    def escapes(value: fx.Node) -> bool:
        return any(user.op == "output" or (_is_view(user) and escapes(user)) for user in value.users)

    return node.target is aten.clone.default and not escapes(node)


def _call(graph: fx.Graph, function: Callable[..., Any], *args: Any, **kwargs: Any) -> fx.Node:
    return graph.call_function(function, args, kwargs)


class _Translation:
    def __init__(self, module: fx.GraphModule, device: weft.Device) -> None:
        self.device = device
        self.constants = torch.nn.Module()
        self.inner = fx.Graph()
        self.values: dict[fx.Node, fx.Node] = {}
        self.missing: set[str] = set()
        self.is_repeatable = True
        for node in module.graph.nodes:
            if node.op == "get_attr":
                with unset_fake_temporarily():
                    self.values[node] = self.constant(
                        exchange.copy_in(operator.attrgetter(node.target)(module), device)
                    )
            elif _is_needless_copy(node):
                self.values[node] = self.values[node.all_input_nodes[0]]
            elif isinstance(node.target, OpOverload):
                self.values[node] = self.operation(node)
            elif node.op != "output":
                self.values[node] = self.inner.node_copy(node, self.values.__getitem__)
                self.values[node].type = None

    def constant(self, value: object) -> fx.Node:
        """Generated source can spell only numbers and the like, so anything else is an attribute."""
        name = f"constant{len(vars(self.constants))}"
        setattr(self.constants, name, value)
        return self.inner.create_node("get_attr", name)

    def operand(self, source: fx.Node, node: fx.Node) -> fx.Node:
        """Weft would make whole numbers into reals of its own default dtype, which need not be PyTorch's."""
        given, made = _tensors(source), _tensors(node)
        is_arithmetic = (
            torch.Tag.pointwise in node.target.tags and _is_lowered(node) and node.target is not aten.where.self
        )
        if not is_arithmetic or not given or given[0].is_floating_point() or not made[0].is_floating_point():
            return self.values[source]
        return self.inner.call_method("to", (self.values[source], self.constant(exchange.DTYPES[made[0].dtype])))

    def operation(self, node: fx.Node) -> fx.Node:
        args, kwargs = fx.map_arg((node.args, dict(node.kwargs)), lambda source: self.operand(source, node))
        self.is_repeatable &= _is_lowered(node) and LOWERINGS[node.target].function.__module__ != sampling.__name__
        if not _is_lowered(node):
            if _tensors(node):
                self.missing.add(str(node.target))
            return _call(
                self.inner,
                exchange.run_in_pytorch,
                self.constant(node.target),
                self.constant(self.device),
                *args,
                **kwargs,
            )
        lowering = LOWERINGS[node.target]
        kwargs = {name: value for name, value in kwargs.items() if name not in _IGNORED_KEYWORDS}
        if "result" in lowering.parameters:
            kwargs["result"] = self.constant(exchange.DTYPES[_tensors(node)[0].dtype])
        if "device" in lowering.parameters:
            kwargs["device"] = self.constant(self.device)
        if "orders" in lowering.parameters:
            kwargs["orders"] = [_order(source) for source in node.all_input_nodes if _tensors(source)]
        if "used" in lowering.parameters:
            kwargs["used"] = [user.args[1] for user in node.users if user.users]
        return _call(self.inner, lowering.function, *args, **kwargs)


def _order(node: fx.Node) -> list[int]:
    order: list[int] = list(
        torch._prims_common.compute_elementwise_output_logical_to_physical_perm(_tensors(node)[0])[0]
    )
    return order


def _has_constant_layout(node: fx.Node) -> bool:
    return any(all(isinstance(number, int) for number in (*x.shape, *x.stride())) for x in _tensors(node))


def compile_graph(
    module: fx.GraphModule, device: weft.Device, visible: int | None = None, is_guarded: bool = True
) -> Callable[..., Any]:
    """The program sees the first `visible` outputs, or all.

    With `is_guarded`, PyTorch's guards check the layouts of the inputs. A backward pass has no guards.
    """
    if obstacle := find_obstacle(module):
        log.warning("A whole graph runs in PyTorch, since it has %s", obstacle)
        return _boxed(module.forward)
    translation = _Translation(module, device)
    if translation.missing:
        log.warning("These operations run in PyTorch: %s", ", ".join(sorted(translation.missing)))

    outer = fx.Graph()
    inputs = module.graph.find_nodes(op="placeholder", sort=False)
    results, sources = outer.placeholder("results"), outer.placeholder("inputs")
    exported: list[fx.Node] = []

    @functools.cache
    def outside(node: fx.Node, is_visible: bool) -> fx.Node:
        if node.op == "placeholder":
            return _call(outer, operator.getitem, sources, inputs.index(node))
        if _is_view(node) and (is_visible or _base(node).op == "placeholder"):
            return outer.node_copy(node, lambda source: outside(source, is_visible))
        value = translation.values[node]
        if _base(node).op == "get_attr":
            value = translation.inner.call_method("clone", (value,))
        if is_visible and _tensors(node):
            value = _call(translation.inner, exchange.in_order, value, _order(node))
        exported.append(value)
        return _call(outer, operator.getitem, results, len(exported) - 1)

    # A saved tensor that shares memory with a visible one must share its count of versions too.
    outputs = module.graph.output_node().args[0]
    shown = {_base(node) for node in outputs[:visible] if isinstance(node, fx.Node)}
    outer.output([outside(node, _base(node) in shown) if isinstance(node, fx.Node) else node for node in outputs])
    translation.inner.output(exported)
    inner = fx.GraphModule(translation.constants, translation.inner).forward
    are_fixed = [is_guarded and _has_constant_layout(node) for node in inputs]
    take = exchange.Inputs([bool(_tensors(node)) for node in inputs], are_fixed, device)
    runner = Runner(inner, take, device, translation.is_repeatable)
    finish = fx.GraphModule(torch.nn.Module(), outer).forward
    return _boxed(lambda *args: finish(runner.run(args), args))


def _boxed(function: Callable[..., Any]) -> Callable[..., Any]:
    """PyTorch passes the arguments as one list to a function with this mark."""

    def call(args: list[Any]) -> Any:
        return function(*args)

    call._boxed_call = True  # type: ignore[attr-defined]
    return call
