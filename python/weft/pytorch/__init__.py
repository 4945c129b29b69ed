"""The backend of `torch.compile(model, backend="weft")`. See doc/python.md."""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch import fx
from torch._dynamo.backends.common import aot_autograd
from torch._functorch.partitioners import min_cut_rematerialization_partition
from torch.nn.attention import SDPBackend, sdpa_kernel

import weft

from . import elementwise, layers, sampling, shapes  # noqa: F401 (they fill the table)
from .program import compile_graph, find_obstacle
from .table import decompositions


def backend(
    module: fx.GraphModule, inputs: Sequence[Any], options: Mapping[str, Any] | None = None
) -> Callable[..., Any]:
    """The only option is "device": a `weft.Device`, or its number."""
    settings = dict(options or {})
    chosen = settings.pop("device", None)
    if settings:
        raise ValueError(f"the backend 'weft' has no option {', '.join(map(repr, settings))}; it has 'device'")
    device = weft.Device() if chosen is None else chosen if isinstance(chosen, weft.Device) else weft.Device(chosen)

    def compile_backward(graph: fx.GraphModule, _: Sequence[Any]) -> Callable[..., Any]:
        return compile_graph(graph, device, is_guarded=False)

    def partition(*args: Any, **kwargs: Any) -> tuple[fx.GraphModule, fx.GraphModule]:
        """The backward pass computes elementwise results again, where that is less to store."""
        forward, backward = min_cut_rematerialization_partition(*args, **kwargs)
        # On Weft, the backward graph takes the saved tensors with any strides. In PyTorch it needs the usual ones.
        forward.meta["visible"] = None if find_obstacle(backward) else kwargs["num_fwd_outputs"]
        return forward, backward

    def compile_forward(graph: fx.GraphModule, _: Sequence[Any]) -> Callable[..., Any]:
        return compile_graph(graph, device, graph.meta.get("visible"))

    trace = aot_autograd(
        inference_compiler=compile_forward,
        fw_compiler=compile_forward,
        bw_compiler=compile_backward,
        partition_fn=partition,
        decompositions=decompositions(),
    )
    # Weft's fused attention has no backward kernel. As products and a softmax, it needs none.
    trains = torch.is_grad_enabled() and any(isinstance(x, torch.Tensor) and x.requires_grad for x in inputs)
    with sdpa_kernel(SDPBackend.MATH) if trains else contextlib.nullcontext():
        compiled: Callable[..., Any] = trace(module, inputs)
    return compiled
