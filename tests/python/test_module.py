"""The package `weft`. Device 1 has its own memory. The operations themselves are tested in tests/tensor."""

import functools
import gc
import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest
import weft

# It runs until the host sets the flag, or for some ten seconds.
SPIN = """kernel void run(global float *out, volatile global int *flag) {
  for (long round = 0; !*flag && round < 30000000000; round++) {}
  *out = 1;
}"""


def test_operators_and_indices_are_those_of_numpy() -> None:
    array = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
    x = weft.tensor(array)
    for function in (
        lambda a: (2 - a) * a / 4 + a**2,
        lambda a: a[1, ..., None, 1::2],
        lambda a: a[:, [2, 0], -1],
        lambda a: a[a > 20],
        lambda a: a[[]],
        lambda a: a[0] @ a.reshape(4, 6),
        lambda a: a.sum((0, 2)),
    ):
        np.testing.assert_allclose(function(x).numpy(), function(array), rtol=1e-6)
    same = x
    x[0, 1:] = array[0, 1:] = 5
    x += 1
    assert x is same and x.tolist() == (array + 1).tolist()
    assert [row.shape for row in x] == [(3, 4)] * 2


def test_python_numbers_get_the_dtypes_of_pytorch() -> None:
    made = [weft.tensor(value) for value in (True, [1, 2], [[0.5]], np.zeros(0), 1j)]
    assert [x.dtype for x in made] == [weft.bool_, weft.int64, weft.float32, weft.float64, weft.complex64]
    assert made[0].item() is True and made[4].item() == 1j
    assert weft.tensor(np.arange(3, dtype=">i2")[::-1]).tolist() == [2, 1, 0]


def test_numpy_shares_memory_by_each_protocol() -> None:
    x = weft.zeros((2, 3)).t()
    for count, array in enumerate([x.numpy(), np.from_dlpack(x), np.asarray(memoryview(x))]):
        array[2, 0] += 1
        assert x[2, 0].item() == count + 1
    assert "dltensor_versioned" in repr(x.__dlpack__(max_version=(1, 0)))
    del x
    gc.collect()
    assert array.sum() == 3


def test_an_imported_array_is_shared_unless_it_is_read_only() -> None:
    array = np.ones(4, np.int32)
    weft.from_dlpack(array[::2]).add_(2)
    assert array.tolist() == [3, 1, 3, 1]
    array.flags.writeable = False
    assert weft.from_dlpack(array).zero_().sum().item() == 0 and array.sum() == 8


def test_a_device_with_its_own_memory_gives_copies() -> None:
    x = weft.arange(3, device=weft.Device(1))
    assert x.numpy().tolist() == np.asarray(x).tolist() == [0, 1, 2]
    with pytest.raises(BufferError, match="own memory"):
        memoryview(x)


def test_errors_are_of_the_matching_kind_and_name_the_operands() -> None:
    x = weft.ones((2, 3))
    for kind, action, words in (
        (ValueError, lambda: x @ x, r"matmul.*float32\[2, 3\]"),
        (ValueError, lambda: x + x.to(weft.Device(1)), "add.*different devices"),
        (TypeError, lambda: x @ x.t().to(weft.int32), "matmul.*differ in dtype"),
        (IndexError, lambda: x.sum(2), "sum.*no dimension 2"),
        (IndexError, lambda: weft.embedding(weft.tensor([2]), x).tolist(), "embedding.*index 2"),
    ):
        with pytest.raises(kind, match=words) as caught:
            action()
        assert isinstance(caught.value, weft.Error)


def test_a_graph_trains_on_its_own_stream(tmp_path: Path) -> None:
    with weft.Stream() as stream:
        weight = weft.zeros(3, requires_grad=True)
        optimizer = weft.SGD([weight], lr=0.25)

        def step() -> None:
            optimizer.zero_grad()
            (weight - 2).square().sum().backward()
            optimizer.step()

        graph = weft.Graph(step, stream)
        graph.replay()
        graph.replay()
        weft.save_safetensors(tmp_path / "a b.safetensors", {"weight": weight})
    assert weft.load_safetensors(tmp_path / "a b.safetensors")["weight"].tolist() == [1.5] * 3
    with weft.no_grad():
        assert not (weight * 2).requires_grad


def test_a_users_kernel_gets_a_gradient() -> None:
    x, cubes = weft.tensor([1.0, 2.0], requires_grad=True), weft.empty(2)
    source = "kernel void run(global T *y, global T *x) { y[get_global_id(0)] = pown(x[get_global_id(0)], 3); }"
    weft.run_kernel(source, [2], [cubes], [x])
    weft.with_gradient(cubes, [x], [(x, lambda g, saved: 3 * g * saved[0] ** 2)]).sum().backward()
    assert cubes.tolist() == [1, 8] and x.grad.tolist() == [3, 12]


def spinning(flag: np.ndarray) -> weft.Tensor:
    result = weft.zeros(1)
    weft.run_kernel(SPIN, [1], [result], [weft.borrow(flag.ctypes.data, [1], [1], weft.int32, weft.Device())])
    return result


def test_other_threads_run_while_it_waits() -> None:
    flag = np.zeros(1, np.int32)
    result = spinning(flag)
    threading.Timer(0.05, flag.fill, [1]).start()
    assert result.item() == 1 and flag[0] == 1


def interrupt_the_wait_for(enqueue: Callable[[], weft.Tensor]) -> weft.Tensor:
    """Nothing comes between the launch and the wait, so no worker has taken the work yet."""
    threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        (result := enqueue()).item()
    done = weft.Event()
    done.record()
    time.sleep(0.02)
    assert not done.query()
    return result


def test_ctrl_c_interrupts_a_wait_and_the_work_goes_on() -> None:
    flag = np.ones(1, np.int32)
    spinning(flag).item()  # This compiles it.
    flag.fill(0)
    result = interrupt_the_wait_for(lambda: spinning(flag))
    flag.fill(1)
    assert result.item() == 1


def test_ctrl_c_interrupts_a_wait_for_products() -> None:
    x = weft.ones((2048, 2048)) / 2048
    for _ in range(2):
        start = time.perf_counter()
        (x @ x)[0, 0].item()
    factors = [x] * (int(1 / (time.perf_counter() - start)) + 2)
    assert interrupt_the_wait_for(lambda: functools.reduce(weft.matmul, factors)[0, 0]).item() == 1 / 2048


@pytest.mark.parametrize("is_recorded", [False, True])
def test_ctrl_c_interrupts_a_users_kernel_that_was_short_before(is_recorded: bool) -> None:
    source = """kernel void run(global float *out, global long *steps) {
      uint x = 0;
      for (long step = *steps; step; step--) x = x * x + step;
      *out = x;
    }"""
    result, steps = weft.zeros(1), weft.tensor([1])

    def launch() -> None:
        weft.run_kernel(source, [1], [result], [steps])

    run = weft.Graph(launch).replay if is_recorded else launch
    for _ in range(3):
        run()
        assert result.item() == 1
    steps.fill_(10**9).item()
    interrupt_the_wait_for(lambda: run() or result)
    weft.synchronize()


def test_a_tensor_may_end_while_another_thread_records() -> None:
    tensors = [weft.ones(1) + 1]
    other = threading.Thread(target=tensors.clear)
    weft.Graph(lambda: (other.start(), time.sleep(0.05)))
    other.join()
    assert not tensors


def test_a_graph_outlives_its_generator() -> None:
    drawn = weft.zeros(2)
    graph = weft.Graph(lambda: drawn.copy_(weft.rand(2, weft.Generator(5))))
    others = [weft.Generator() for _ in range(9)]
    graph.replay()
    assert drawn.tolist() == weft.rand(2, weft.Generator(5)).tolist()
    assert not any(other.get_offset() for other in others)


def test_a_chain_is_one_kernel_at_its_second_use_too(tmp_path: Path) -> None:
    program = """import weft
x = weft.tensor([1.0] * 100)
chain = ((x + 1) * x - 3) / 2
print(chain.sum().item(), chain.numpy()[7])
for _ in range(5):
    x = weft.sqrt(x)
    x.sum()"""
    trace = tmp_path / "trace.json"
    environment = {**os.environ, "WEFT_TRACE": str(trace)}
    printed = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert printed.split() == ["-50.0", "-0.5"]
    launches = [event["name"] for event in json.loads(trace.read_text()) if "global size" in event.get("args", {})]
    assert [name for name in launches if "add" in name] == ["weft_add_mul_sub_div_reduce", "weft_add_mul_sub_div"]
    # A chain that grows between its uses is not computed from its start each time.
    assert launches.count("weft_sqrt") >= 4
