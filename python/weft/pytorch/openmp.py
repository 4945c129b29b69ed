"""Keeps PyTorch's idle threads off the cores that Weft needs.

After a parallel operation, the threads of LLVM's and Intel's OpenMP spin for 200 ms. In a training loop that is all the
time, since the loss and the optimizer run in PyTorch. GNU's threads soon sleep by themselves.
"""

import ctypes

import torch

_SOFT_PAUSE = 1
# PyTorch gives an operation of fewer elements to one thread.
_PARALLEL_ELEMENTS = 1 << 16

_process = ctypes.CDLL(None)
_spins = hasattr(_process, "kmp_set_blocktime") and hasattr(_process, "omp_pause_resource_all")


def stop_spinning() -> None:
    # A pause fails if no parallel operation has ended the last one. By itself it stops no thread that spins.
    if not _spins or _process.omp_pause_resource_all(_SOFT_PAUSE) != 0:
        return
    milliseconds = _process.kmp_get_blocktime()
    _process.kmp_set_blocktime(0)
    try:
        # Each thread reads the limit when it has done its share.
        torch.ones(_PARALLEL_ELEMENTS, dtype=torch.uint8, device="cpu")
    finally:
        _process.kmp_set_blocktime(milliseconds)
    _process.omp_pause_resource_all(_SOFT_PAUSE)
