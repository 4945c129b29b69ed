"""Times and checks models through torch.compile on Weft, beside eager PyTorch, Inductor and ONNX Runtime.

Usage: models.py [--peers eager,inductor,onnx] [MODEL...]

It needs torch, torchvision, transformers, onnxruntime and onnxscript, and Weft's package on PYTHONPATH. The weights are
random. The runtimes take turns, and each time is a median.
"""

import argparse
import copy
import logging
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial

import torch
import torchvision
import transformers
from torch import Tensor, nn

Run = Callable[[], Tensor]
TOKENS = 128
ROUNDS = 7
SECONDS_PER_TURN = 0.15
# Thread pools spin for a while after their last work, which would slow the next runtime.
PAUSE = 0.25


class FirstOutput(nn.Module):
    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, x: Tensor) -> Tensor:
        return self.model(x)[0]


def tokens(batch: int = 1, length: int = TOKENS) -> Tensor:
    return torch.randint(1000, (batch, length))


def image() -> Tensor:
    return torch.randn(1, 3, 224, 224)


def calibrated(model: nn.Module) -> nn.Module:
    """With its first statistics, a batch norm lets the values of a random network fade to nothing."""
    for layer in model.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = 1.0
    model(torch.randn(2, 3, 224, 224))
    return model


def small_cnn() -> nn.Module:
    def block(inputs: int, outputs: int) -> list[nn.Module]:
        return [nn.Conv2d(inputs, outputs, 3, padding=1), nn.BatchNorm2d(outputs), nn.ReLU(), nn.MaxPool2d(2)]

    return nn.Sequential(*block(3, 32), *block(32, 64), *block(64, 128), nn.Flatten(), nn.Linear(2048, 10))


def gpt2(**sizes: float) -> nn.Module:
    return FirstOutput(transformers.GPT2LMHeadModel(transformers.GPT2Config(use_cache=False, **sizes)))


def minilm() -> nn.Module:
    config = transformers.BertConfig(hidden_size=384, num_hidden_layers=6, intermediate_size=1536)
    return FirstOutput(transformers.BertModel(config))


def small_transformer() -> nn.Module:
    dropout = dict.fromkeys(["resid_pdrop", "embd_pdrop", "attn_pdrop"], 0.0)
    return gpt2(vocab_size=1000, bos_token_id=0, eos_token_id=0, n_embd=256, n_layer=4, n_head=4, **dropout)


INFERENCE: dict[str, Callable[[], tuple[nn.Module, Tensor]]] = {
    "distilgpt2": lambda: (gpt2(n_layer=6), tokens()),
    "MiniLM": lambda: (minilm(), tokens()),
    "ResNet-18": lambda: (calibrated(torchvision.models.resnet18()), image()),
    "ViT": lambda: (FirstOutput(transformers.ViTForImageClassification(transformers.ViTConfig())), image()),
    "MobileNetV2": lambda: (calibrated(torchvision.models.mobilenet_v2()), image()),
}
TRAINING: dict[str, Callable[[], tuple[nn.Module, Tensor]]] = {
    "train-cnn": lambda: (small_cnn(), torch.randn(64, 3, 32, 32)),
    "train-transformer": lambda: (small_transformer(), tokens(8, 64)),
}


def on_onnx_runtime(model: nn.Module, x: Tensor) -> Run:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    with tempfile.TemporaryDirectory() as folder:
        torch.onnx.export(model, (x,), f"{folder}/model.onnx", verbose=False)
        session = onnxruntime.InferenceSession(f"{folder}/model.onnx", options)
    feed = {session.get_inputs()[0].name: x.numpy()}
    return lambda: torch.from_numpy(session.run(None, feed)[0])


def prepared(model: nn.Module, runtime: str) -> Callable[[Tensor], Tensor]:
    forward: Callable[[Tensor], Tensor] = model
    if runtime != "eager":
        forward = torch.compile(model, backend=runtime, fullgraph=True)
    return forward


def inference(model: nn.Module, x: Tensor, runtime: str) -> Run:
    model.eval()
    return on_onnx_runtime(model, x) if runtime == "onnx" else partial(prepared(model, runtime), x)


def training(model: nn.Module, x: Tensor, runtime: str) -> Run:
    """A step returns the gradient of the first parameter. The loss and the optimizer run in PyTorch."""
    model = copy.deepcopy(model)
    forward, optimizer = prepared(model, runtime), torch.optim.SGD(model.parameters(), lr=1e-3)

    def step() -> Tensor:
        optimizer.zero_grad()
        logits = forward(x).flatten(0, -2)
        nn.functional.cross_entropy(logits, torch.arange(len(logits)) % 10).backward()
        optimizer.step()
        return next(model.parameters()).grad

    return step


def milliseconds(runs: dict[str, Run]) -> dict[str, float]:
    times: dict[str, list[float]] = {name: [] for name in runs}
    for _ in range(ROUNDS):
        for name, run in runs.items():
            time.sleep(PAUSE)
            run()
            end = time.perf_counter() + SECONDS_PER_TURN
            while (start := time.perf_counter()) < end:
                run()
                times[name].append(time.perf_counter() - start)
    return {name: 1000 * statistics.median(all_times) for name, all_times in times.items()}


class RefuseFallback(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        raise SystemExit(record.getMessage())


def measure(name: str, peers: list[str]) -> dict[str, float]:
    torch.manual_seed(0)
    torch.compiler.reset()
    trains = name in TRAINING
    model, x = (INFERENCE | TRAINING)[name]()
    with torch.set_grad_enabled(trains):
        runtimes = ["weft", *(peer for peer in peers if peer != "onnx" or not trains)]
        runs = {runtime: (training if trains else inference)(model, x, runtime) for runtime in runtimes}
        # In float32, PyTorch's own gradient of the CNN is off by 2e-3.
        exact = copy.deepcopy(model).double(), x.double() if x.is_floating_point() else x
        expected = (training if trains else inference)(*exact, "eager")()
        error = (runs["weft"]() - expected).abs().max() / expected.abs().max()
        if not error < 1e-3:
            raise SystemExit(f"{name}: Weft differs from eager PyTorch in float64 by {error:.1e} of the largest value")
        return milliseconds(runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="*", default=[*INFERENCE, *TRAINING])
    parser.add_argument("--peers", default="eager,inductor,onnx")
    options = parser.parse_args()
    logging.getLogger("weft").addHandler(RefuseFallback())
    over_eager, over_best = [], []
    for name in options.models:
        times = measure(name, list(dict.fromkeys(["eager", *options.peers.split(",")])))
        columns = "".join(f"{runtime:>10}{ms:8.2f} ms" for runtime, ms in times.items())
        print(f"{name:18}{columns}{times['eager'] / times['weft']:8.2f} times eager", flush=True)
        if name in INFERENCE:
            over_eager.append(times["eager"] / times["weft"])
            over_best.append(min(ms for runtime, ms in times.items() if runtime != "weft") / times["weft"])
    if over_eager:
        means = [statistics.geometric_mean(ratios) for ratios in (over_eager, over_best)]
        print("Inference, geometric mean: {:.2f} times eager, {:.2f} times the fastest peer".format(*means))


if __name__ == "__main__":
    main()
