"""Times sparse tensors in turns with SciPy and PyTorch and checks them, then shows what ten times the size costs."""

import argparse
import os
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
import torch
import torch.nn.functional as F
from compare import TURNS, Inputs, Weft, Work, time_of

CHANNELS = 16


def matrix(side: int, count: int) -> Inputs:
    """The entries are in random order."""
    indices = torch.randint(side, (2, count), dtype=torch.int32)
    return {"indices": indices, "x": torch.randn(count), "sizes": torch.tensor([side, side]), "y": torch.randn(side)}


def cloud(side: int, count: int) -> Inputs:
    sites = np.sort(np.random.default_rng(0).choice(side**3, count, replace=False))
    return {
        "indices": torch.tensor(np.stack(np.unravel_index(sites, (1, side, side, side))), dtype=torch.int32),
        "x": torch.randn(count, CHANNELS),
        "sizes": torch.tensor([1, side, side, side, CHANNELS]),
        "y": torch.randn(3, 3, 3, CHANNELS, CHANNELS),
    }


def cases() -> Iterator[tuple[str, Inputs, list[Work], Any]]:
    """Each has the ways that its peer can do it, and the result."""
    inputs = matrix(10**6, 10**7)
    coo = scipy.sparse.coo_array((inputs["x"].numpy(), tuple(inputs["indices"].numpy())), inputs["sizes"].tolist())
    csr = coo.tocsr()
    yield "csr_times_vector", inputs, [partial(csr.dot, inputs["y"].numpy())], csr @ inputs["y"].numpy()
    yield "coo_to_csr", inputs, [coo.tocsr], csr.data

    inputs = cloud(128, 128**3 // 100)
    grid = torch.sparse_coo_tensor(inputs["indices"], inputs["x"], inputs["sizes"].tolist(), check_invariants=True)
    channels_last, weight = grid.to_dense().permute(0, 4, 1, 2, 3), inputs["y"].permute(4, 3, 0, 1, 2).contiguous()
    peers: list[Work] = [partial(F.conv3d, x, weight, padding=1) for x in (channels_last, channels_last.contiguous())]
    dense = F.conv3d(channels_last, weight, padding=1).permute(0, 2, 3, 4, 1)
    yield "submanifold", inputs, peers, dense[tuple(inputs["indices"].long())].numpy()


def compare(program: str, path: Path) -> None:
    print(f"{'ms':<20}{'Weft':>10}{'peer':>10}  speed-up")
    for name, inputs, peers, expected in cases():
        with Weft(program, name, inputs, path) as weft:
            turns = [[weft.measure()[0], *map(time_of, peers)] for _ in range(TURNS)]
            weft.check(expected)
        own, *others = np.median(turns, axis=0) * 1e3
        print(f"{name:<20}{own:>10.2f}{min(others):>10.2f}{min(others) / own:>10.2f}", flush=True)


def scale(program: str, path: Path) -> None:
    """The second size has ten times the elements, and the third ten times the values as well."""
    matrices = [(316_228, 10**6), (10**6, 10**6), (10**6, 10**7)]
    clouds = [(128, 21_000), (276, 21_000), (276, 210_000)]
    print(f"\n{'':<20}{'side':>10}{'values':>10}{'ms':>10}{'peak MiB':>10}")
    for name, make, sizes in (
        ("csr_times_vector", matrix, matrices),
        ("coo_to_csr", matrix, matrices),
        ("submanifold", cloud, clouds),
    ):
        for side, count in sizes:
            with Weft(program, name, make(side, count), path) as weft:
                seconds, mebibytes = weft.measure()
            print(f"{name:<20}{side:>10}{count:>10}{seconds * 1e3:>10.2f}{mebibytes:>10.0f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="weft-tensor-bench")
    program = parser.parse_args().program
    torch.set_num_threads(len(os.sched_getaffinity(0)))
    with tempfile.TemporaryDirectory() as folder:
        compare(program, Path(folder) / "inputs")
        scale(program, Path(folder) / "inputs")


if __name__ == "__main__":
    main()
