"""Lowerings of views, and of operators that move elements. Only a view may return memory of its operands."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import fx

import weft
from weft import DType, Tensor

from .exchange import in_order
from .table import Sizes, argument, aten, lower

# Weft may have chosen another layout than PyTorch, in which a view needs a copy.
lower(aten.view.default, aten._unsafe_view.default)(lambda x, size: x.reshape(size))
lower(aten.alias.default, aten.detach.default)(lambda x: x)
lower(aten.permute.default)(lambda x, dims: x.permute(dims))
lower(aten.expand.default)(lambda x, size, implicit=False: x.expand(size))
lower(aten.unsqueeze.default)(lambda x, dim: x.unsqueeze(dim))
lower(aten.select.int)(lambda x, dim, index: x.select(dim, index))
lower(aten.slice.Tensor)(lambda x, dim=0, start=None, end=None, step=1: x.slice(dim, start, end, step))
lower(aten.split_with_sizes.default)(lambda x, split_sizes, dim=0: x.split(split_sizes, dim))
lower(aten.diagonal.default)(lambda x, offset=0, dim1=0, dim2=1: x.diagonal(offset, dim1, dim2))
lower(aten.sym_size.int)(lambda x, dim: x.size(dim))
lower(aten.sym_numel.default)(lambda x: x.numel())
lower(aten._assert_tensor_metadata.default)(lambda x, *known, size=None, stride=None: None)

lower(aten.flip.default)(lambda x, dims: x.flip(dims))
lower(aten.repeat.default)(lambda x, repeats: x.tile(repeats))
lower(aten.embedding.default)(lambda weight, indices, *options: weft.embedding(indices, weight))
lower(aten.constant_pad_nd.default)(lambda x, pad, value=0: weft.pad(x, pad, value=value))
lower(aten.reflection_pad1d.default, aten.reflection_pad2d.default)(lambda x, pad: weft.pad(x, pad, "reflect"))
lower(aten.replication_pad1d.default, aten.replication_pad2d.default)(lambda x, pad: weft.pad(x, pad, "replicate"))


def _has_dimensions(node: fx.Node) -> bool:
    """PyTorch also takes a number for a vector, and an empty index of any dtype and rank."""
    x, index = node.args[0].meta["val"], node.args[2].meta["val"]
    return bool(x.ndim and index.ndim == x.ndim and index.dtype in (torch.int32, torch.int64))


lower(aten.gather.default, accepts=_has_dimensions)(lambda x, dim, index, sparse_grad=False: x.gather(dim, index))
lower(aten.scatter.src, aten.scatter.value, accepts=_has_dimensions)(
    lambda x, dim, index, values: x.scatter(dim, index, values)
)
lower(aten.scatter_add.default, accepts=_has_dimensions)(
    lambda x, dim, index, values: x.scatter(dim, index, values, True)
)


@lower(aten.index_select.default)
def index_select(x: Tensor, dim: int, index: Tensor) -> Tensor:
    return x.index_select(dim, index) if x.ndim else x.view(1).index_select(0, index).view(())


@lower(aten.unfold.default)
def unfold(x: Tensor, dimension: int, size: int, step: int) -> Tensor:
    return x.unfold(dimension, size, step) if x.ndim else x.view(1).narrow(0, 0, size)


@lower(aten.squeeze.dims)
def squeeze(x: Tensor, dims: Sizes) -> Tensor:
    return x.reshape([size for dim, size in enumerate(x.shape) if size != 1 or not {dim, dim - x.ndim} & set(dims)])


def _is_whole_storage(node: fx.Node) -> bool:
    source = node.all_input_nodes[0]
    x = source.meta["val"]
    fills = x.untyped_storage().nbytes() == x.numel() * x.element_size()
    return (
        source.op != "placeholder"
        and bool(fills)
        and bool(torch._prims_common.is_non_overlapping_and_dense_or_false(x))
    )


@lower(aten.as_strided.default, accepts=_is_whole_storage)
def as_strided(
    x: Tensor, size: Sizes, stride: Sizes, storage_offset: int | None = None, *, orders: Sequence[Sizes]
) -> Tensor:
    return in_order(x, orders[0]).as_strided(size, stride, storage_offset)


@lower(aten.cat.default)
def cat(tensors: Sequence[Tensor], dim: int = 0, *, result: DType) -> Tensor:
    # An empty vector may stand beside tensors of any shape.
    kept = [x for x in tensors if x.shape != (0,)]
    return (weft.cat(kept, dim) if kept else tensors[0].clone()).to(result)


@lower(aten.slice_scatter.default)
def slice_scatter(
    x: Tensor, values: Tensor, dim: int = 0, start: int | None = None, end: int | None = None, step: int = 1
) -> Tensor:
    copy = x.clone()
    copy.slice(dim, start, end, step).copy_(values)
    return copy


@lower(aten.select_scatter.default)
def select_scatter(x: Tensor, values: Tensor, dim: int, index: int) -> Tensor:
    copy = x.clone()
    copy.select(dim, index).copy_(values)
    return copy


def _key(indices: Sequence[Tensor | None]) -> tuple[Any, ...]:
    return tuple(slice(None) if index is None else index for index in indices)


def _has_plain_indices(node: fx.Node) -> bool:
    return all(index is None or index.meta["val"].dtype != torch.uint8 for index in argument(node, 1, "indices"))


@lower(aten.index.Tensor, aten._unsafe_index.Tensor, accepts=_has_plain_indices)
def index(x: Tensor, indices: Sequence[Tensor | None]) -> Tensor:
    return x[_key(indices)]


@lower(aten.index_put.default, aten._unsafe_index_put.default, accepts=_has_plain_indices)
def index_put(x: Tensor, indices: Sequence[Tensor | None], values: Tensor, accumulate: bool = False) -> Tensor:
    return x.clone().index_put_(_key(indices), values, accumulate)
