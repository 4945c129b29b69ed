"""Times single operations that are easy to make slow, beside eager PyTorch, and decoding with quantised weights.

It needs torch, and Weft's package on PYTHONPATH.
"""

import itertools
import statistics
import time
from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
import weft

Run = Callable[[], Any]
# For an operation that takes microseconds, so many make one run.
BATCH = 200


def seconds(*runs: Run) -> list[float]:
    """The median of each. They take turns, with a pause in which the other's threads stop spinning."""
    times: list[list[float]] = [[] for _ in runs]
    for _, (run, own) in itertools.product(range(5), zip(runs, times, strict=True)):
        time.sleep(0.25)
        run()
        end = time.perf_counter() + 0.1
        while (start := time.perf_counter()) < end:
            run()
            own.append(time.perf_counter() - start)
    return [statistics.median(own) for own in times]


def finished(run: Run, count: int = 1) -> Run:
    def all_of_them() -> Any:
        for _ in range(count):
            result = run()
        weft.synchronize()
        return result

    return all_of_them


def compare(name: str, theirs: Run, ours: Run, count: int = 1, tolerance: float = 1e-4) -> None:
    expected = theirs()
    if (torch.from_dlpack(ours().clone()) - expected).abs().max() > tolerance * expected.abs().max():
        raise SystemExit(f"{name}: the results differ")
    own, peer = seconds(finished(ours, count), lambda: [theirs() for _ in range(count)])
    print(f"{name:46}{own / count * 1e3:9.4f} ms{peer / count * 1e3:9.4f} ms{own / peer:7.2f}", flush=True)


def on_weft(*tensors: torch.Tensor) -> list[weft.Tensor]:
    return [weft.from_dlpack(tensor).clone() for tensor in tensors]


def convolution(name: str, channels: int, groups: int) -> None:
    x, weight = torch.randn(1, channels, 7, 7), torch.randn(channels, channels // groups, 3, 3)
    a, b = on_weft(x, weight)
    compare(name, lambda: F.conv2d(x, weight, None, 1, 1, 1, groups), lambda: weft.conv2d(a, b, None, 1, 1, 1, groups))


def integer_product() -> None:
    """fbgemm's sums of pairs saturate, so its input has only 7 bits. It scales the result back to `float`."""
    x, weight = torch.randint(128, (128, 1024)).to(torch.uint8), torch.randint(-127, 128, (1024, 1024)).to(torch.int8)
    packed = torch.ops.quantized.linear_prepack(torch.quantize_per_tensor(weight.float(), 1.0, 0, torch.qint8), None)
    real, (a, b) = x.float(), on_weft(x, weight)
    compare(
        "int8 product, 128 x 1024 x 1024, beside fbgemm",
        lambda: torch.ops.quantized.linear_dynamic(real, packed, True),
        lambda: weft.int_mm(a, b.t()).to(weft.float32),
    )


def bfloat_product() -> None:
    x, weight = torch.randn(128, 1024).bfloat16(), torch.randn(1024, 1024).bfloat16()
    a, b = on_weft(x, weight)
    compare("bfloat16 linear, 128 x 1024 x 1024", lambda: F.linear(x, weight), lambda: weft.linear(a, b), 1, 1e-2)


def small_operations() -> None:
    x, weights = torch.randn(1, 1024), torch.randn(2, 1024, 1024)
    a, b = on_weft(x, weights)
    compare("matmul(x, W[1].t())", lambda: x @ weights[1].t(), lambda: a @ b[1].t())
    total, step, table, ids = torch.zeros(16), torch.ones(16), torch.randn(50257, 768), torch.randint(50257, (1, 16))
    own_total, own_step, own_table, own_ids = on_weft(total, step, table, ids)
    compare("add_ on 16 elements", lambda: total.add_(step), lambda: own_total.add_(own_step), BATCH)
    compare(
        "embedding of 16 tokens", lambda: F.embedding(ids, table), lambda: weft.embedding(own_ids, own_table), BATCH
    )


def decoder(bits: int, layers: int, width: int = 2048, heads: int = 16) -> tuple[Callable[[int], None], int]:
    """Returns a function that makes the token at a position, and the bytes of the weights that it reads."""
    shapes = [(3 * width, width), (width, width), (4 * width, width), (width, 4 * width)]
    blocks = [[weft.quantize(weft.randn(shape) / width, bits, 128) for shape in shapes] for _ in range(layers)]
    caches = [weft.zeros((2, 1, heads, 256, width // heads)) for _ in blocks]
    first = weft.randn((1, width))

    def token(position: int) -> None:
        x = first
        for (into_heads, from_heads, up, down), cache in zip(blocks, caches, strict=True):
            parts = weft.linear(weft.rms_norm(x, width), into_heads).view(3, 1, heads, 1, -1)
            cache[..., position : position + 1, :] = parts[1:]
            keys, values = cache[..., : position + 1, :]
            x = x + weft.linear(weft.scaled_dot_product_attention(parts[0], keys, values).view(1, -1), from_heads)
            x = x + weft.linear(weft.silu(weft.linear(weft.rms_norm(x, width), up)), down)
        x.argmax().item()

    weft.synchronize()
    return token, layers * 12 * width * width * (bits * 128 + 32) // (8 * 128)


def decoding(bits: int) -> None:
    token, size = decoder(bits, 64 // bits)
    passes = []
    for _ in range(2):
        token(0), token(1)
        start = time.perf_counter()
        for position in range(2, 130):
            token(position)
        passes.append(time.perf_counter() - start)
    theirs, ours = torch.ones(size // 4), weft.ones(size // 4).add_(0)
    per_token, *sums = seconds(lambda: token(32), theirs.sum, lambda: ours.sum().item())
    print(
        f"decoding, int{bits}: {size / per_token / 1e9:.1f} GB/s, {min(sums) / per_token:.0%} of the faster sum's rate;"
        f" 128 new lengths take {passes[0] / passes[1]:.2f} times as long as known ones"
    )


if __name__ == "__main__":
    print(f"{'':46}{'Weft':>12}{'PyTorch':>12}{'ratio':>7}")
    convolution("depthwise convolution, 960 channels of 7 x 7", 960, 960)
    convolution("3 x 3 convolution, 512 channels of 7 x 7", 512, 1)
    integer_product()
    bfloat_product()
    small_operations()
    decoding(8)
    decoding(4)
