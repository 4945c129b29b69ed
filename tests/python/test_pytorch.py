"""torch.compile with the backend "weft", against eager PyTorch."""

import copy
from collections.abc import Callable, Iterator
from typing import Any

import pytest
import torch
import torch.nn.functional as F
from torch import Tensor, nn


@pytest.fixture(autouse=True)
def no_fallback(caplog: pytest.LogCaptureFixture) -> Iterator[None]:
    torch.manual_seed(0)
    torch.compiler.reset()
    yield
    assert not [record.getMessage() for record in caplog.get_records("call") if record.name == "weft"]


def compiled(function: Callable[..., Any], **settings: Any) -> Any:
    return torch.compile(function, backend="weft", fullgraph=True, **settings)


def assert_same(actual: Any, expected: Any) -> None:
    torch.testing.assert_close(actual, expected, rtol=1e-4, atol=1e-5)


def assert_trains_alike(model: nn.Module, x: Tensor) -> None:
    twin = copy.deepcopy(model)
    for own, forward in (model, model), (twin, compiled(twin)):
        optimizer = torch.optim.SGD(own.parameters(), lr=0.05)
        for _ in range(2):
            optimizer.zero_grad()
            forward(x).sin().mean().backward()
            optimizer.step()
    assert_same(twin.state_dict(), model.state_dict())
    with torch.no_grad():
        assert_same(compiled(twin.eval())(x), model.eval()(x))


def test_trains_a_cnn() -> None:
    model = nn.Sequential(
        *(nn.Conv2d(3, 8, 3, padding=1), nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(8, 8, 3, 2, 1, groups=8), nn.ReLU6(), nn.ConvTranspose2d(8, 6, 2, 2), nn.AvgPool2d(2, 1)),
        *(nn.AdaptiveAvgPool2d(2), nn.Flatten(), nn.Linear(24, 5)),
    )
    assert_trains_alike(model, torch.randn(4, 3, 12, 10))


class Decoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embedding, self.norm, self.heads = nn.Embedding(20, 16), nn.LayerNorm(16), nn.Linear(16, 48)

    def forward(self, ids: Tensor) -> Tensor:
        x = self.embedding(ids)
        query, key, value = self.heads(self.norm(x)).unflatten(-1, (3, 2, 8)).permute(2, 0, 3, 1, 4)
        x = x + F.scaled_dot_product_attention(query, key, value, is_causal=True).transpose(1, 2).flatten(2)
        return F.linear(F.gelu(x), self.embedding.weight).log_softmax(-1)


def test_trains_a_transformer() -> None:
    assert_trains_alike(Decoder(), torch.randint(20, (2, 9)))


@torch.no_grad()
def test_one_graph_takes_every_length() -> None:
    model = Decoder()
    fast = compiled(model, dynamic=True)
    fast(torch.randint(20, (2, 3)))
    with torch.compiler.set_stance("fail_on_recompile"):
        for length in 4, 17, 4, 4, 4, 70:
            ids = torch.randint(20, (2, length))
            assert_same(fast(ids), model(ids))


@pytest.mark.parametrize("device", [0, -1])
@torch.no_grad()
def test_a_changed_weight_is_seen_and_earlier_results_stay(device: int) -> None:
    import weft

    model = nn.Linear(8, 8)
    fast = compiled(model, options={"device": device % weft.Device.count()})
    results, expected = [], []
    for round in range(6):
        x = torch.randn(3, 8)
        results.append(fast(x))
        expected.append(model(x))
        model.weight.data.mul_(2)
        if round == 3:
            model.bias.data = torch.randn(8)
    assert_same(results, expected)


@torch.no_grad()
def test_outputs_have_the_strides_and_the_aliases_of_eager() -> None:
    def function(x: Tensor, weight: Tensor) -> tuple[Tensor, ...]:
        y = F.conv2d(x, weight)
        x.add_(1)
        return y, y[:, 1], x.transpose(2, 3), x.permute(0, 2, 3, 1) * 2

    x, weight = torch.randn(2, 3, 4, 5), torch.randn(4, 3, 1, 1)
    fast = compiled(function)
    for _ in range(4):
        own = x.clone()
        actual, expected = fast(own, weight), function(x, weight)
        torch.testing.assert_close((own, *actual), (x, *expected), check_stride=True)
        assert actual[1].data_ptr() == actual[0][:, 1].data_ptr() and actual[2].data_ptr() == own.data_ptr()


def test_what_weft_lacks_runs_in_pytorch_and_is_named(caplog: pytest.LogCaptureFixture) -> None:
    x = torch.rand(5) + 1
    for function, named in (
        (lambda x: (x * 2).lgamma() + 1, "aten.lgamma"),
        (lambda x: torch.fft.fft(x).abs(), "complex64"),
    ):
        fast = compiled(function)
        for _ in range(4):
            assert_same(fast(x.add_(1)), function(x))
        assert named in caplog.text
    caplog.clear()


def test_dropout_follows_the_seed_of_pytorch() -> None:
    drop, x = compiled(lambda x: F.dropout(x, 0.25)), torch.ones(4000)
    drawn = []
    for seed in 1, 2, 3, 4, 1:
        torch.manual_seed(seed)
        drawn.append(drop(x))
    assert torch.equal(drawn[0], drawn[4]) and not torch.equal(drawn[2], drawn[3])
    assert drawn[0].mean().item() == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("noise", [lambda x: F.dropout(torch.ones_like(x)), torch.rand_like, torch.randn_like])
def test_a_backward_pass_has_the_random_numbers_of_its_forward_pass(noise: Callable[[Tensor], Tensor]) -> None:
    x = torch.ones(100, requires_grad=True)
    y = compiled(lambda x: x * noise(x))(x)
    y.sum().backward()
    assert y.std() > 0.1
    assert_same(x.grad, y.detach())


def test_a_bad_index_raises_and_the_next_call_works() -> None:
    look_up, weight = compiled(F.embedding), torch.randn(3, 2)
    for _ in range(4):
        with pytest.raises(IndexError, match="embedding: the index 3"):
            look_up(torch.tensor([0, 3]), weight)
        assert_same(look_up(torch.tensor([2, 1]), weight), weight[[2, 1]])


def test_changing_an_output_that_was_saved_is_an_error() -> None:
    y = compiled(torch.sigmoid)(torch.randn(3, requires_grad=True))
    y.mul_(2)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.sum().backward()


def test_whole_numbers_become_reals_of_the_default_dtype() -> None:
    x = torch.arange(1, 5)
    torch.set_default_dtype(torch.float64)
    try:
        torch.testing.assert_close(compiled(lambda x: x / 3 + x.sqrt())(x), x / 3 + x.sqrt())
    finally:
        torch.set_default_dtype(torch.float32)


def test_a_replay_overwrites_no_large_output_that_is_still_held() -> None:
    outer = compiled(lambda x: x[:, None] * x)
    held = []
    for call in range(14):
        row = outer(torch.full((1100,), float(call)))[call]
        if call % 3 == 0:
            held.append((call, row))
        assert row[0] == call * call
        del row
        held = held[-1:] if call != 7 else []
        assert all(kept.eq(earlier * earlier).all() for earlier, kept in held)
