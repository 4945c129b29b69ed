"""Writes cases.safetensors, with PyTorch's and SciPy's results and gradients, float8.safetensors and numpy/.

Run it in this folder, with torch, numpy, scipy and safetensors. cases.cpp has the same operations under the same names.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import scipy.sparse
import torch
import torch.nn.functional as F
from safetensors.torch import save_file
from torch import Tensor

torch.manual_seed(0)
stored: dict[str, Tensor] = {}
nan, inf = float("nan"), float("inf")


def store(name: str, tensor: Tensor) -> None:
    """The format has no complex128, so that is a pair of reals under a marked name."""
    tensor = tensor.detach().resolve_conj().clone(memory_format=torch.contiguous_format)
    if tensor.dtype == torch.complex128:
        name, tensor = name + "*", torch.view_as_real(tensor)
    stored[name] = tensor


def case(name: str, operation: Callable[..., Tensor], *inputs: Tensor) -> None:
    """Gradients are kept for the inputs that have 64-bit parts."""
    leaves = [x.clone().requires_grad_(x.dtype in (torch.float64, torch.complex128)) for x in inputs]
    result = operation(*leaves)
    store(f"{name}/result", result)
    for index, leaf in enumerate(leaves):
        store(f"{name}/input{index}", leaf)
    if not result.requires_grad:
        return
    seed = torch.randn_like(result)
    store(f"{name}/seed", seed)
    result.backward(seed)
    for index, leaf in enumerate(leaves):
        if leaf.grad is not None:
            store(f"{name}/gradient{index}", leaf.grad)


def real(*sizes: int) -> Tensor:
    return torch.randn(sizes, dtype=torch.float64)


def pair(*sizes: int) -> Tensor:
    return torch.randn(sizes, dtype=torch.complex128)


def ints(dtype: torch.dtype, low: int = -9, high: int = 9) -> Tensor:
    return torch.randint(low, high, (3, 4)).to(dtype)


def hermitian(x: Tensor) -> Tensor:
    return x @ x.mH + torch.eye(x.size(-1), dtype=x.dtype)


def trained(make: Callable[[list[Tensor]], torch.optim.Optimizer]) -> Callable[[Tensor], Tensor]:
    def run(x: Tensor) -> Tensor:
        weight = x.detach().clone().requires_grad_()
        optimizer = make([weight])
        for _ in range(3):
            optimizer.zero_grad()
            weight.sin().sum().backward()
            optimizer.step()
        return weight.detach()

    return run


# A name is that of an operation, and after a colon that of a variant of its inputs.
for kind, make in ("real", real), ("complex", pair):
    for name in "add", "sub", "mul", "div":
        case(f"{name}:{kind}", getattr(torch, name), make(3, 4), make(4))
    for name in "neg", "reciprocal", "square", "exp", "sin", "cos", "tanh", "sigmoid", "conj":
        case(f"{name}:{kind}", getattr(torch, name), make(3, 4))
    for name in "sqrt", "log":
        case(f"{name}:{kind}", getattr(torch, name), make(3, 4) + 4 * (kind == "real"))
    case(f"prod:{kind}", lambda x: x.prod(1), make(3, 4))
    case(f"var:{kind}", lambda x: x.var(0, correction=0, keepdim=True), make(3, 4))
    case(f"matmul:{kind}", torch.matmul, make(2, 1, 3, 4), make(2, 4, 5))
    case(f"gemm:{kind}", lambda a, b, c: 2 * a.mH @ b.conj() - 0.5 * c, make(4, 3), make(4, 5), make(3, 5))
    case(f"inv:{kind}", torch.linalg.inv, make(2, 4, 4))
    case(f"cholesky:{kind}", lambda x: torch.linalg.cholesky(hermitian(x)), make(2, 4, 4))
    case(f"conv1d:{kind}", lambda x, w: F.conv1d(x, w, None, 2, 1, 2), make(2, 2, 9), make(3, 2, 3))

special = torch.tensor([[nan, 1, -inf, 0], [2, 2, inf, -0.0], [-1, 3, 3, nan]])
case("add:promotes_integers", torch.add, ints(torch.uint8, 0, 200), ints(torch.int8))
case("add:wraps", torch.add, ints(torch.int8, 100, 127), ints(torch.int8, 100, 127))
case("add:bool", torch.add, ints(torch.bool, 0, 2), ints(torch.bool, 0, 2))
case("add:weak_zero_dim", torch.add, real(3, 4).half(), torch.tensor(0.5))
case("add:empty", torch.add, real(0, 4), real(4))
case("mul:zero_dim", torch.mul, real(), real())
case("mul:halves", torch.mul, real(3, 4).half(), real(3, 4).bfloat16())
case("mul:real_and_complex", torch.mul, real(3, 4), pair(3, 4).cfloat())
case("div:integers", torch.div, ints(torch.int32), ints(torch.int16))
case("exp:integers", torch.exp, ints(torch.int64, -3, 3))
for name in "eq", "ne", "lt", "le", "gt", "ge":
    case(name, getattr(torch, name), special, special[1])
case("where", lambda a, b: torch.where(a > 0, a, b), real(3, 4), real(3, 1))
case("scale", lambda x: x * 2.5 + 1, real(3, 4))
case("scale:integers", lambda x: x * 2.5 + 1, ints(torch.int32))
for variant, x in ("real", real(3, 4)), ("special", special):
    case(f"clamp:{variant}", lambda x: x.clamp(-0.5, 0.75), x)
    case(f"relu:{variant}", torch.relu, x)
    case(f"amax:{variant}", lambda x: x.amax(1), x)
    case(f"max:{variant}", lambda x: x.max(0).values, x)
    case(f"argmax:{variant}", lambda x: x.argmax(1), x)
for dtype in torch.float16, torch.bfloat16, torch.float32:
    variant = str(dtype).removeprefix("torch.")
    case(f"chain:{variant}", lambda a, b: (a * b + a).tanh() * 3 - b, real(3, 4).to(dtype), real(3, 4).to(dtype))
    case(f"matmul:{variant}", torch.matmul, real(5, 7).to(dtype), real(7, 3).to(dtype))
case("map", lambda x: x**3, real(3, 4))
case("in_place", lambda a, b: (a * 1).mul_(b).add_(a).sigmoid_().clone().sub_(b).div_(3).exp_(), real(3, 4), real(3, 4))

case("sum", lambda x: x.sum((0, 2)), real(3, 4, 5))
case("sum:empty", lambda x: x.sum((0, 2)), real(0, 4, 5))
case("sum:integers", lambda x: x.sum((0, 2)), ints(torch.int8, 100, 127).view(3, 2, 2))
case("sum:long", lambda x: x.sum((0, 2)), real(3, 2, 700).half())
case("mean", lambda x: x.mean(), real(3, 4))
case("prod:zeros", lambda x: x.prod(1), torch.tensor([[0, 2, 3], [0, 0, 1], [4, 5, 6]], dtype=torch.float64))
case("argmax_of_all", lambda x: x.argmax(), ints(torch.int16))
case("all", lambda x: x.all(0), ints(torch.int32, -1, 2))
case("any", lambda x: x.any(1, keepdim=True), torch.tensor([[0, 0], [0, 0.5]]))
case("std", lambda x: x.std(1), real(3, 4))
case("softmax", lambda x: x.softmax(1), real(3, 40))
case("softmax:long", lambda x: x.softmax(1), real(2, 320).float())
case("softmax:extreme", lambda x: x.softmax(1), torch.tensor([[1000, 1001, -inf]]))
case("log_softmax", lambda x: x.log_softmax(0), real(3, 4))
case("cross_entropy", F.cross_entropy, real(3, 4), torch.tensor([3, 0, 1]))

case("as_strided", lambda x: x.contiguous().as_strided((3, 3), (2, 1), 1), real(3, 4))
case("reshape", lambda x: x.reshape(2, -1).unsqueeze(1).flatten(1).view_as(x.new_empty(2, 6, 1)).squeeze(), real(3, 4))
case("permute", lambda x: x.permute(2, 0, 1).transpose(0, 1)[1].t(), real(2, 3, 4))
case("expand", lambda x: x.expand(2, -1, 4), real(3, 1))
case("narrow", lambda x: x.narrow(1, -3, 2).select(0, -1), real(3, 4))
case("diagonal", lambda x: x.diagonal(-1, 2, 0), real(3, 2, 4))
case("unfold", lambda x: x.unfold(1, 3, 2), real(2, 7))
case("split", lambda x: torch.cat([x.chunk(2, 1)[1], x.split(2, 1)[0], x.split([4, 1], 1)[1]], 1), real(3, 5))
case("index_basic", lambda x: x[1, ..., None, 1::2], real(2, 3, 4))
case("index_tensors", lambda x, i, j: x[i, :, j], real(2, 3, 4), torch.tensor([[1], [-1]]), torch.tensor([3, 0, 3]))
case("index_mask", lambda x, mask: x[:, mask], real(2, 3, 4), ints(torch.bool, 0, 2))
case("tile", lambda x: x.tile(2, 1, 2), real(3, 2))
case("to", lambda x: (x * 50).to(torch.int16).to(torch.uint8).to(torch.complex64), real(3, 4).float())

case("dot", lambda a, b: (a * b).sum(-1), real(3, 4), real(4))
case("matmul:vector_and_batch", torch.matmul, real(4), real(2, 4, 5))
case("matmul:batch_and_vector", torch.matmul, real(2, 3, 4), real(4))
case("matmul:integers", torch.matmul, ints(torch.int32), ints(torch.int32).t())
case("matmul:empty", torch.matmul, real(3, 0), real(0, 2))
case("gemv", lambda a, b: a.mT @ b, real(2, 4, 3), real(4))
case("solve", torch.linalg.solve, real(2, 4, 4), real(4, 3))
case("solve:vector", torch.linalg.solve, real(4, 4), real(4))
case("triangular_solve", lambda b, a: torch.triangular_solve(b, a, False, True)[0], real(4, 3), real(2, 4, 4) + 3)
case("unitriangular_solve", lambda b, a: torch.triangular_solve(b, a, True, False, True)[0], real(4, 3), real(4, 4))
case("conv2d", lambda x, w, b: F.conv2d(x, w, b, 1, 1), real(2, 2, 5, 6), real(9, 2, 3, 3), real(9))
case("conv3d", lambda x, w: F.conv3d(x, w, None, (1, 2, 1), groups=2), real(1, 4, 3, 5, 3), real(2, 2, 2, 2, 1))
case("max_pool", lambda x: F.max_pool2d(x, (2, 3), (1, 2), 1, (2, 1)), real(2, 5, 6))
case("max_pool:float32", lambda x: F.max_pool2d(x, (2, 3), (1, 2), 1, (2, 1)), real(2, 5, 6).float())

case("eye", lambda: torch.eye(2, 3))
case("arange_of_integers", lambda: torch.arange(7, -3, -4))
case("arange_of_reals", lambda: torch.arange(1, 2.05, 0.25))
case("linspace", lambda: torch.linspace(-1, 2, 7))
case("full", lambda: torch.cat([torch.full((2,), 7), torch.zeros(1), torch.ones_like(torch.empty(2))]))
case("sgd", trained(lambda weights: torch.optim.SGD(weights, 0.1, 0.9, weight_decay=0.01)), real(3, 4))
case("adam", trained(lambda weights: torch.optim.Adam(weights, 0.1, weight_decay=0.01)), real(3, 4))


def sites(count: int, *sizes: int) -> Tensor:
    return torch.stack([torch.randint(size, (count,)) for size in sizes])


def coo(indices: Tensor, values: Tensor) -> Tensor:
    return torch.sparse_coo_tensor(indices, values, (4, 5), check_invariants=True).coalesce()


def scipy_csr(indices: Tensor, values: Tensor) -> scipy.sparse.csr_array:
    return scipy.sparse.coo_array((values.numpy(), tuple(indices.numpy())), (4, 5)).tocsr()


def csr_indices(indices: Tensor, values: Tensor) -> Tensor:
    matrix = scipy_csr(indices, values)
    return torch.tensor(np.concatenate([matrix.indptr, matrix.indices])).to(indices.dtype)


def conv_of_cloud(indices: Tensor, values: Tensor, weight: Tensor, stride: int) -> Tensor:
    grid = torch.sparse_coo_tensor(indices, values, (1, 3, 3, 4, 2), check_invariants=True).to_dense()
    return F.conv3d(grid.permute(0, 4, 1, 2, 3), weight.permute(4, 3, 0, 1, 2), None, stride, 1).permute(0, 2, 3, 4, 1)


def submanifold(indices: Tensor, values: Tensor, weight: Tensor) -> Tensor:
    return conv_of_cloud(indices, values, weight, 1)[tuple(indices.unique(dim=1))]


first, second = (sites(12, 4, 5), real(12)), (sites(9, 4, 5), real(9))
single, other = (sites(12, 4, 5).int(), real(12).float()), (sites(9, 4, 5).int(), real(9).float())
case("coalesce", lambda i, v: coo(i, v).values(), *first)
case("sparse_add", lambda i, v, j, w: (coo(i, v) + coo(j, w)).to_dense(), *first, *second)
case("sparse_sub", lambda i, v, j, w: (coo(i, v) - coo(j, w)).to_dense(), *first, *second)
case("sparse_mul", lambda i, v, j, w: (coo(i, v) * coo(j, w)).to_dense(), *first, *second)
case("sparse_div", lambda i, v, x: coo(i, v).to_dense() / x, *first, real(4, 5))
case("sparse_relu", lambda i, v: coo(i, v).to_dense().relu(), *first)
case("sparse_matmul", lambda i, v, x: torch.sparse.mm(coo(i, v), x), *first, real(5, 3))
case("sparse_matmul:complex", lambda i, v, x: coo(i, v).to_dense() @ x, first[0], pair(12), pair(5, 3))
case("sparse_conv3d", partial(conv_of_cloud, stride=2), sites(8, 1, 3, 3, 4), pair(8, 2), pair(3, 3, 3, 2, 2))
case("submanifold_conv3d", submanifold, sites(14, 1, 3, 3, 4), real(14, 2), real(3, 3, 3, 2, 2))
batch = (real(2, 4, 5) * (torch.rand(2, 20).argsort() < 6).view(2, 4, 5)).float().to_sparse_csr()
case("csr_to_dense", lambda *_: batch.to_dense(), batch.crow_indices(), batch.col_indices(), batch.values())

case("coalesce:scipy", lambda i, v: torch.tensor(scipy_csr(i, v).data), *single)
case("csr_indices:scipy", csr_indices, *single)
case("sparse_add:scipy", lambda *x: torch.tensor((scipy_csr(*x[:2]) + scipy_csr(*x[2:])).toarray()), *single, *other)
case("sparse_mul:scipy", lambda *x: torch.tensor((scipy_csr(*x[:2]) * scipy_csr(*x[2:])).toarray()), *single, *other)
case("sparse_matmul:scipy", lambda i, v, x: torch.tensor(scipy_csr(i, v) @ x.numpy()), *single, real(5).float())

case("abs:real", torch.abs, real(3, 4))
case("abs:complex", torch.abs, pair(3, 4))
case("abs:integers", torch.abs, ints(torch.int8, -128, 127))
case("rsqrt", torch.rsqrt, real(3, 4) + 4)
case("erf", torch.erf, real(3, 4))
case("pow", torch.pow, real(3, 4) + 4, real(4))
case("pow:integers", torch.pow, ints(torch.int32, -3, 4), ints(torch.int32, -3, 12))
case("cube", lambda x: x.pow(3), real(3, 4))
for name in "maximum", "minimum":
    case(name, getattr(torch, name), real(3, 4), real(4))
    case(f"{name}:special", getattr(torch, name), special, special[2])
case("logical", lambda a, b: a.logical_and(b) ^ a.logical_not().logical_or(b), special, ints(torch.int32, -1, 2))
for variant, x in ("real", real(3, 4)), ("special", special), ("bytes", ints(torch.uint8, 200, 256)):
    case(f"amin:{variant}", lambda x: x.amin(1), x)
    case(f"min:{variant}", lambda x: x.min(0).values, x)
    case(f"argmin:{variant}", lambda x: x.argmin(1), x)
case("amin:bool", lambda x: x.amin(1), torch.tensor([[True, True], [True, False]]))
case("stack", lambda x: torch.stack([x.tril(1), x.triu(-1)], -2), real(2, 3, 4))
case("masked_fill", lambda x, mask: x.masked_fill(mask, 2.5), real(2, 3, 4), ints(torch.bool, 0, 2))
case("gather", lambda x, index: x.gather(-1, index), real(4, 3), ints(torch.int64, 0, 3))
case("embedding", lambda weight, ids: F.embedding(ids, weight), real(5, 2), ints(torch.int64, 0, 5))
case("gelu", F.gelu, real(3, 4))
case("gelu_tanh", lambda x: F.gelu(x, approximate="tanh"), real(3, 4))
case("silu", F.silu, real(3, 4))
case("layer_norm", lambda x, w, b: F.layer_norm(x, w.shape, w, b), real(2, 3, 4), real(3, 4), real(3, 4))
# The squares of these do not fit in a half.
large = (real(2, 8) * 3000).half(), real(8).half(), real(8).half()
case("layer_norm:half", lambda x, w, b: F.layer_norm(x, w.shape, w, b), *large)
case("rms_norm", lambda x, w: F.rms_norm(x, w.shape, w), real(3, 4), real(4))
case("rms_norm:half", lambda x, w: F.rms_norm(x, w.shape, w), large[0] / 3e5, large[1])
case("group_norm", lambda x, w, b: F.group_norm(x, 2, w, b), real(2, 4, 3), real(4), real(4))
case("batch_norm", lambda x, w, b: F.batch_norm(x, None, None, w, b, True), real(3, 2, 4), real(2), real(2))
case("linear", F.linear, real(2, 7, 9), real(19, 9), real(19))
case("linear:half", F.linear, real(7, 20).half(), real(3, 20).half(), real(3).half())
case("depthwise", lambda x, w: F.conv2d(x, w, None, 2, 1, 1, 3), real(2, 3, 5, 4), real(3, 1, 3, 3))
case(
    "conv_transpose",
    lambda x, w, b: F.conv_transpose2d(x, w, b, (2, 1), 1, (1, 0), 2),
    real(1, 4, 2, 3),
    real(4, 3, 3, 2),
    real(6),
)
case("avg_pool", lambda x: F.avg_pool2d(x, (3, 2), 2, 1, count_include_pad=False), real(2, 5, 4))
case("adaptive_avg_pool", lambda x: F.adaptive_avg_pool2d(x, (3, 2)), real(2, 5, 4))
case("max_pool_indices", lambda x: F.max_pool2d(x, 3, 2, 1, return_indices=True)[1], real(1, 2, 5, 4).float())
case(
    "pad",
    lambda x: F.pad(
        F.pad(F.pad(F.pad(x, (1, -1, 0, 2), value=3), (2, 1), "reflect"), (0, 3), "replicate"), (1, 2), "circular"
    ),
    real(2, 4),
)
case("nearest", lambda x: F.interpolate(x, (5, 3)), real(1, 2, 3, 4))
case(
    "bilinear",
    lambda x: F.interpolate(F.interpolate(x, (5, 3), mode="bilinear"), (2, 4), mode="bilinear", align_corners=True),
    real(1, 2, 3, 4),
)
for variant, x in (
    ("real", real(3, 4)),
    ("special", special),
    ("integers", ints(torch.int64)),
    ("bytes", ints(torch.int8)),
):
    case(f"sort:{variant}", lambda x: x.sort(dim=0, stable=True).values, x)
    case(f"sort_indices:{variant}", lambda x: x.sort(dim=1, descending=True, stable=True).indices, x)
case("topk", lambda x: x.topk(2).values, real(3, 4))
case("cumsum", lambda x: x.cumsum(0), real(3, 4))
case("cumsum:integers", lambda x: x.cumsum(0), ints(torch.int8, 100, 127))
case("scatter", lambda x, index, v: x.scatter_add(1, index, v), real(3, 3), ints(torch.int64, 0, 3), real(3, 4))
case("index_select", lambda x, index: x.flip(0, 2).index_select(1, index), real(2, 3, 2), torch.tensor([2, 0, 2]))
attend = partial(F.scaled_dot_product_attention, enable_gqa=True)
seen = torch.rand(7, 5) < 0.6
seen[2] = False
for variant, dtype in ("composed", torch.float64), ("fused", torch.float32):
    heads = [real(1, *sizes, 4).to(dtype) for sizes in ((4, 7), (2, 5), (2, 5))]
    case(f"attention:{variant}", attend, *heads, seen)
    case(f"causal_attention:{variant}", partial(attend, is_causal=True, scale=0.3), *heads)
classes, weights = torch.tensor([[0, 2], [1, 1], [2, 0]]), torch.tensor([0.5, 1, 2], dtype=torch.float64)
case(
    "weighted_loss",
    lambda x, y: F.cross_entropy(x, y, weights, ignore_index=1, label_smoothing=0.2),
    real(3, 3, 2),
    classes,
)
case("each_loss", partial(F.cross_entropy, reduction="none"), real(3, 3, 2), classes)
case("adamw", trained(partial(torch.optim.AdamW, lr=0.1, weight_decay=0.3)), real(3, 4))
save_file(stored, "cases.safetensors", {"torch": torch.__version__, "scipy": scipy.__version__})

Path("numpy").mkdir(exist_ok=True)
values = np.arange(6).reshape(2, 3)
for name, array, version in [
    ("plain", values.astype("<f4"), 1),
    ("fortran-big-endian", np.asfortranarray(values.astype(">i2")), 2),
    ("complex-big-endian", values.astype(">c8"), 3),
    ("half", values.astype("<f2"), 1),
]:
    with open(f"numpy/{name}.npy", "wb") as file:
        np.lib.format.write_array(file, array, (version, 0))
for name, save in ("stored", np.savez), ("deflated", np.savez_compressed):
    save(f"numpy/{name}.npz", values.astype("<f4"), **{"layer/größe": np.asfortranarray(values.astype(">i2"))})

narrow = {}
for name in "e4m3fn", "e5m2", "e4m3fnuz", "e5m2fnuz", "e8m0fnu":
    narrow[name] = torch.arange(256).to(torch.uint8).view(getattr(torch, f"float8_{name}"))
    narrow[f"{name} widened"] = narrow[name].float()
save_file(narrow, "float8.safetensors", {"format": "pt"})
