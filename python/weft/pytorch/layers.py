"""Lowerings of products, convolution, pooling, norms and attention."""

from collections.abc import Callable, Sequence

from torch import fx

import weft
from weft import Tensor

from .elementwise import widened
from .table import Sizes, argument, aten, lower

lower(aten.bmm.default)(lambda a, b: a @ b)
lower(aten._int_mm.default)(lambda a, b: weft.int_mm(a, b))
lower(aten._softmax.default)(lambda x, dim, half_to_float, *, result: x.to(result).softmax(dim))
lower(aten._log_softmax.default)(lambda x, dim, half_to_float, *, result: x.to(result).log_softmax(dim))


@lower(aten.mm.default)
def mm(a: Tensor, b: Tensor) -> Tensor:
    """Only `linear` takes in the operations that follow it, but it would copy rows that have gaps."""
    return weft.linear(a, b.t()) if a.is_contiguous() else a @ b


@lower(aten.addmm.default, accepts=lambda node: node.kwargs.get("alpha") != 0)
def addmm(bias: Tensor, a: Tensor, b: Tensor, *, beta: float = 1, alpha: float = 1) -> Tensor:
    if alpha == beta == 1 and bias.shape == (b.size(1),):
        return weft.linear(a, b.t(), bias)
    return mm(a, b) * alpha + bias * beta if beta else mm(a, b) * alpha


def _gradients(
    function: Callable[..., Tensor], gradient: Tensor, inputs: Sequence[Tensor], wanted: Sequence[bool]
) -> list[Tensor | None]:
    """By Weft's own autograd. A convolution is deferred, so its forward pass is never run here."""
    leaves = [x.detach().requires_grad_(is_wanted) for x, is_wanted in zip(inputs, wanted, strict=True)]
    if any(wanted):
        function(*leaves).backward(gradient)
    return [leaf.grad for leaf in leaves]


def _channels_last(x: Tensor) -> Tensor:
    """Then each convolution keeps that order, and none has to transpose."""
    return x if x.ndim < 4 or x.stride()[1] == 1 else x.clone(weft.channels_last)


def _takes_reals(node: fx.Node) -> bool:
    return bool(node.args[0].meta["val"].is_floating_point())


def _has_usual_output_padding(first: int) -> Callable[[fx.Node], bool]:
    """`first` is the position of the stride."""
    return lambda node: _takes_reals(node) and max(argument(node, first + 4, "output_padding")) < min(
        argument(node, first, "stride")
    )


@lower(aten.convolution.default, accepts=_has_usual_output_padding(3))
def convolution(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: Sizes,
    padding: Sizes,
    dilation: Sizes,
    transposed: bool,
    output_padding: Sizes,
    groups: int,
) -> Tensor:
    if transposed:
        return weft.conv_transpose(_channels_last(x), weight, bias, stride, padding, output_padding, groups, dilation)
    return weft.conv(_channels_last(x), weight, bias, stride, padding, dilation, groups)


@lower(aten.convolution_backward.default, accepts=_has_usual_output_padding(4))
def convolution_backward(
    gradient: Tensor,
    x: Tensor,
    weight: Tensor,
    bias_sizes: Sizes | None,
    stride: Sizes,
    padding: Sizes,
    dilation: Sizes,
    transposed: bool,
    output_padding: Sizes,
    groups: int,
    output_mask: Sequence[bool],
) -> list[Tensor | None]:
    def forward(x: Tensor, weight: Tensor) -> Tensor:
        return convolution(x, weight, None, stride, padding, dilation, transposed, output_padding, groups)

    gradient = _channels_last(gradient)
    of_bias = gradient.sum([0, *range(2, x.ndim)]) if output_mask[2] else None
    return [*_gradients(forward, gradient, [x, weight], output_mask[:2]), of_bias]


def _pooling(rank: int) -> None:
    def spread(numbers: Sizes) -> list[int]:
        return list(numbers) * (rank // len(numbers))

    def rounds_down(position: int) -> Callable[[fx.Node], bool]:
        return lambda node: _takes_reals(node) and not argument(node, position, "ceil_mode", False)

    def has_plain_mean(position: int) -> Callable[[fx.Node], bool]:
        return lambda node: rounds_down(position)(node) and argument(node, position + 2, "divisor_override") is None

    @lower(getattr(aten, f"max_pool{rank}d_with_indices").default, accepts=rounds_down(5))
    def max_pool(
        x: Tensor,
        kernel_size: Sizes,
        stride: Sizes = (),
        padding: Sizes = (0,),
        dilation: Sizes = (1,),
        ceil_mode: bool = False,
        *,
        used: Sequence[int],
    ) -> tuple[Tensor, Tensor | None]:
        window = spread(kernel_size), stride or None, padding, dilation
        return weft.max_pool_with_indices(x, *window) if 1 in used else (weft.max_pool(x, *window), None)

    @lower(getattr(aten, f"max_pool{rank}d_with_indices_backward").default, accepts=rounds_down(6))
    def max_pool_backward(
        gradient: Tensor,
        x: Tensor,
        kernel_size: Sizes,
        stride: Sizes,
        padding: Sizes,
        dilation: Sizes,
        ceil_mode: bool,
        indices: Tensor,
    ) -> Tensor:
        return weft.max_pool_gradient(gradient, x, indices, spread(kernel_size), stride or None, padding, dilation)

    @lower(getattr(aten, f"avg_pool{rank}d").default, accepts=has_plain_mean(4))
    def avg_pool(
        x: Tensor,
        kernel_size: Sizes,
        stride: Sizes = (),
        padding: Sizes = (0,),
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: None = None,
    ) -> Tensor:
        return weft.avg_pool(x, spread(kernel_size), stride or None, padding, count_include_pad)

    lower(getattr(aten, f"avg_pool{rank}d_backward").default, accepts=has_plain_mean(5))(
        lambda gradient, x, *window: _gradients(lambda x: avg_pool(x, *window), gradient, [x], [True])[0]
    )
    lower(getattr(aten, f"_adaptive_avg_pool{rank}d").default)(lambda x, size: weft.adaptive_avg_pool(x, size))
    lower(getattr(aten, f"_adaptive_avg_pool{rank}d_backward").default)(
        lambda gradient, x: _gradients(
            lambda x: weft.adaptive_avg_pool(x, gradient.shape[-rank:]), gradient, [x], [True]
        )[0]
    )


_pooling(2)
_pooling(3)


@lower(aten._native_batch_norm_legit_no_training.default)
def batch_norm(
    x: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    mean: Tensor,
    variance: Tensor,
    momentum: float,
    eps: float,
    *,
    used: Sequence[int],
) -> tuple[Tensor, Tensor | None, Tensor | None]:
    nothing = weft.zeros(0, dtype=mean.dtype, device=x.device) if any(used) else None
    return weft.batch_norm(x, mean, variance, weight, bias, eps=eps), nothing, nothing


@lower(aten.native_layer_norm.default)
def layer_norm(
    x: Tensor, shape: Sizes, weight: Tensor | None, bias: Tensor | None, eps: float, *, used: Sequence[int]
) -> tuple[Tensor, Tensor | None, Tensor | None]:
    result = weft.layer_norm(x, shape, weight, bias, eps)
    if not any(used):
        return result, None, None
    dims = range(x.ndim - len(shape), x.ndim)
    kept = x.dtype if weight is None else weight.dtype
    variance = widened(x).var(dims, correction=0, keepdim=True)
    return result, widened(x).mean(dims, True).to(kept), weft.rsqrt(variance + eps).to(kept)


def _is_for_inference(node: fx.Node) -> bool:
    """The second result is what PyTorch's backward kernel needs."""
    return not argument(node, 3, "dropout_p") and all(user.args[1] == 0 or not user.users for user in node.users)


@lower(aten._scaled_dot_product_flash_attention_for_cpu.default, accepts=_is_for_inference)
def attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    dropout_p: float = 0,
    is_causal: bool = False,
    *,
    attn_mask: Tensor | None = None,
    scale: float | None = None,
) -> tuple[Tensor, None]:
    return weft.scaled_dot_product_attention(query, key, value, attn_mask, is_causal=is_causal, scale=scale), None
