"""Times the tensor library in turns with PyTorch and NumPy, on all processors, and checks it against PyTorch.

OpenBLAS takes a CPU that it does not know for an older one. Then set OPENBLAS_CORETYPE, as in SkylakeX for AVX-512.
"""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from safetensors.torch import save_file

Work = Callable[[], object]
Inputs = dict[str, torch.Tensor]
TURNS, TURN_SECONDS = 5, 0.2
# The peers' threads spin for a while after their work, and would take processors from whoever is next.
REST_SECONDS = 0.3


class Weft(subprocess.Popen[str]):
    """One case in a process of weft-tensor-bench."""

    def __init__(self, program: str, name: str, inputs: Inputs, path: Path) -> None:
        save_file(inputs, path)
        super().__init__([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.name, self.path = name, path

    def measure(self) -> list[float]:
        """Seconds, and the most MiB that the process has had."""
        assert self.stdin and self.stdout
        print(self.name, self.path, file=self.stdin, flush=True)
        return [float(word) for word in self.stdout.readline().split()]

    def check(self, expected: Any) -> None:
        np.testing.assert_allclose(np.load(f"{self.path}.npy"), expected, rtol=0, atol=1e-5 * np.abs(expected).max())


def training_step(inputs: Inputs) -> Work:
    w1, b1, w2, b2 = (inputs[name].clone().requires_grad_() for name in ("w1", "b1", "w2", "b2"))
    optimizer = torch.optim.SGD([w1, b1, w2, b2], lr=0.01)

    def step() -> object:
        optimizer.zero_grad()
        loss = F.cross_entropy(F.linear(F.linear(inputs["x"], w1, b1).relu(), w2, b2), inputs["y"])
        loss.backward()
        optimizer.step()
        return loss.detach()

    return step


def cases() -> Iterator[tuple[str, Inputs, list[Work]]]:
    """The first peer is PyTorch."""
    for n in 256, 1024, 2048:
        x, y = torch.randn(n, n), torch.randn(n, n)
        yield f"gemm{n}", {"x": x, "y": y}, [partial(torch.matmul, x, y), partial(np.matmul, x.numpy(), y.numpy())]
    x, y = torch.randn(8, 64, 56, 56), torch.randn(64, 64, 3, 3)
    yield "conv2d", {"x": x, "y": y}, [partial(F.conv2d, x, y, padding=1)]
    x = torch.randn(4096, 1024)
    yield "softmax", {"x": x}, [partial(torch.softmax, x, 1)]
    x, y = torch.rand(16 << 20), torch.randn(16 << 20)
    yield "sum", {"x": x}, [x.sum]
    yield "chain", {"x": x, "y": y}, [lambda: ((x * y + x).relu() * 0.5).sigmoid()]
    network = {"x": torch.randn(64, 784), "y": torch.randint(10, (64,)), "b1": torch.zeros(256), "b2": torch.zeros(10)}
    network |= {"w1": torch.randn(256, 784) / 28, "w2": torch.randn(10, 256) / 16}
    for name in "mlp", "mlp_graph":
        yield name, network, [training_step(network)]


def time_of(work: Work) -> float:
    times: list[float] = []
    while len(times) < 3 or sum(times) < TURN_SECONDS:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    time.sleep(REST_SECONDS)
    return statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="weft-tensor-bench")
    parser.add_argument("--only", help="cases, separated by commas")
    options = parser.parse_args()
    torch.set_num_threads(len(os.sched_getaffinity(0)))
    print(f"{'ms':<12}{'Weft':>10}{'PyTorch':>10}{'NumPy':>10}  speed-up")
    with tempfile.TemporaryDirectory() as folder:
        for name, inputs, peers in cases():
            if options.only and name not in options.only.split(","):
                continue
            with Weft(options.program, name, inputs, Path(folder) / "inputs") as weft:
                expected = np.asarray(peers[0]())
                turns = [[weft.measure()[0], *map(time_of, peers)] for _ in range(TURNS)]
                weft.check(expected)
            times = np.median(turns, axis=0) * 1e3
            print(
                f"{name:<12}{''.join(f'{t:>10.3f}' for t in times):<30}{min(times[1:]) / times[0]:>10.2f}", flush=True
            )


if __name__ == "__main__":
    main()
