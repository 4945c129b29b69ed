"""Runs a translated graph on PyTorch's tensors.

Python and the library take some microseconds for each operation. So once the same sizes have come several times in a
row, the kernels are recorded in a `weft.Graph`, and later calls with those sizes only replay it.
"""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.multiprocessing.reductions import StorageWeakRef

import weft

from . import exchange, openmp

CALLS_BEFORE_RECORDING = 3
# A replay copies the inputs that move, and its outputs. Beyond this many elements that costs more than it saves.
MAX_COPIED_ELEMENTS = 1 << 20
# Larger outputs, such as what a forward pass saves, are lent. The recording keeps their memory, up to this limit.
MAX_LENT_ELEMENTS = 1 << 25
# After so many recordings, a program whose sizes keep changing is no longer recorded.
MAX_RECORDINGS = 8

# The inputs of interrupted calls, which a device may still be reading.
_abandoned: list[tuple[weft.Device, object]] = []


def _layout(value: Any) -> object:
    return (value.shape, value.stride()) if isinstance(value, weft.Tensor) else value


def _elements(values: Sequence[Any]) -> int:
    return sum(value.numel() for value in values if isinstance(value, weft.Tensor))


def _handed_over(values: Sequence[Any]) -> list[Any]:
    return [exchange.hand_over(value) if isinstance(value, weft.Tensor) else value for value in values]


class _Recording:
    """The inputs at the positions `moving` get memory of their own. The others, such as weights, are read in place."""

    def __init__(self, function: Callable[..., Any], inputs: list[Any], moving: set[int], device: weft.Device) -> None:
        self._inputs = [x.clone() if position in moving else x for position, x in enumerate(inputs)]
        self._layouts = {position: _layout(inputs[position]) for position in moving}
        self._outputs: list[Any] = []
        self._graph = weft.Graph(lambda: self._outputs.extend(function(*self._inputs)), weft.Stream.current(device))
        self._lends = _elements(self._outputs) > MAX_COPIED_ELEMENTS
        self._loans: list[StorageWeakRef] = []

    def is_free(self) -> bool:
        """Whether PyTorch has dropped all that a replay would overwrite."""
        return all(loan.expired() for loan in self._loans)

    def suits(self, inputs: list[Any]) -> bool:
        for position, (new, old) in enumerate(zip(inputs, self._inputs, strict=True)):
            if new is not old and _layout(new) != self._layouts.get(position, old if isinstance(old, int) else None):
                return False
        return True

    def replay(self, inputs: list[Any]) -> list[Any]:
        for position in self._layouts:
            self._inputs[position].copy_(inputs[position])
        self._graph.replay()
        if not self._lends:
            return _handed_over([x.clone() if isinstance(x, weft.Tensor) else x for x in self._outputs])
        results = _handed_over(self._outputs)
        self._loans = [StorageWeakRef(x.untyped_storage()) for x in results if isinstance(x, torch.Tensor)]
        return results


class Runner:
    def __init__(
        self, function: Callable[..., Any], take: exchange.Inputs, device: weft.Device, is_repeatable: bool
    ) -> None:
        """A function is repeatable if it needs the host neither for an operation nor for a random seed."""
        self._take = take
        self._function = function
        self._device = device
        self._lock = threading.Lock()
        self._recordings_left = MAX_RECORDINGS if is_repeatable else 0
        self._recording: _Recording | None = None
        self._previous: list[Any] = []
        self._moving: set[int] = set()
        self._repeats = 0

    def run(self, args: Sequence[Any]) -> list[Any]:
        earlier = len(_abandoned)
        if self._device.shares_host_memory:
            openmp.stop_spinning()
        try:
            with self._lock:
                results = self._launch(self._take(args))
                weft.synchronize(self._device)
        except BaseException:
            _abandoned.append((self._device, args))
            raise
        for device, _ in _abandoned[:earlier]:
            device.synchronize()
        del _abandoned[:earlier]
        return results

    def _launch(self, inputs: list[Any]) -> list[Any]:
        if self._recording and self._recording.suits(inputs):
            return (
                self._recording.replay(inputs) if self._recording.is_free() else _handed_over(self._function(*inputs))
            )
        results: Sequence[Any] = self._function(*inputs)
        if self._recordings_left and self._has_settled(inputs):
            self._recordings_left -= 1
            if _elements([inputs[position] for position in self._moving]) > MAX_COPIED_ELEMENTS:
                # A backward pass gets its inputs in the same place once its forward pass is replayed.
                self._moving.clear()
            elif _elements(results) <= MAX_LENT_ELEMENTS:
                self._record(inputs)
        return _handed_over(results)

    def _has_settled(self, inputs: list[Any]) -> bool:
        previous, self._previous = self._previous, inputs
        changed = [position for position, old in enumerate(previous) if inputs[position] is not old]
        if any(_layout(inputs[position]) != _layout(previous[position]) for position in changed):
            self._repeats = 0
        self._moving.update(position for position in changed if isinstance(inputs[position], weft.Tensor))
        self._repeats += 1
        return self._repeats % CALLS_BEFORE_RECORDING == 0

    def _record(self, inputs: list[Any]) -> None:
        try:
            self._recording = _Recording(self._function, inputs, self._moving, self._device)
        except weft.ArgumentError:
            # It has just run, so it failed only because it reads a value on the host, such as a mask's count.
            self._recordings_left = 0
