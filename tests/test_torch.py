"""gtensor.torch against PyTorch's own grid_sample and finite differences."""

import warnings

import numpy as np
import pytest
from reference import BOUNDS

import gtensor as gt

torch = pytest.importorskip("torch")

import gtensor.torch as gtt  # noqa: E402

TORCH_LAYOUT = {"batch_dims": 1, "channels_first": True}


@pytest.fixture
def leaf(rng, device):
    def make(*shape, low=-1.0, high=1.0):
        return torch.tensor(rng.uniform(low, high, shape), device=device, requires_grad=True)

    return make


def check_gradients(function, *inputs):
    assert torch.autograd.gradcheck(function, inputs, fast_mode=True, nondet_tol=1e-10, atol=1e-6)


@pytest.mark.parametrize("order", [0, 1, 2, 3, 5])
@pytest.mark.parametrize("bound", BOUNDS)
def test_gradients(device, leaf, bound, order):
    options = {"order": order, "bound": bound, "fill": 0.7, **TORCH_LAYOUT}
    image, grid = leaf(2, 3, 4, 5, 6), leaf(2, 3, 4, 3, low=-2, high=7)
    check_gradients(lambda x, g: gtt.pull(x, g, **options), image, grid)
    check_gradients(lambda x, g: gtt.push(x, g, (4, 5, 6), **options), leaf(2, 3, 3, 4), grid)
    check_gradients(lambda x, m: gtt.warp_affine(x, m, (3, 5, 4), **options), image, leaf(2, 3, 4))


@pytest.mark.parametrize(
    ("image", "grid", "options"),
    [
        ((7,), (5, 1), {}),
        ((5, 6, 2, 3), (4, 2), {"order": (1, 3), "bound": ("dft", "zero")}),
        ((3, 5, 6), (1, 4, 2), {"batch_dims": 1, "domain": "centers"}),
        ((5, 6, 2), (5, 6, 2), {"displacement": True, "bound": "sliding", "order": 3}),
        ((5, 6), (4, 2), {"order": 3, "prefilter": False}),
    ],
)
def test_layouts_and_settings(device, leaf, image, grid, options):
    image, grid = leaf(*image), leaf(*grid, high=6)
    expected = gt.pull(image.detach(), grid.detach(), **options)
    assert torch.equal(gtt.pull(image, grid, **options), torch.from_dlpack(expected))
    check_gradients(lambda x, g: gtt.pull(x, g, **options), image, grid)


@pytest.mark.parametrize("ndim", [1, 2, 3, 4])
def test_one_homogeneous_matrix_for_a_batch(device, leaf, ndim):
    def warp(image, rows):
        last = torch.eye(ndim + 1)[-1:].to(rows)
        return gtt.warp_affine(image, torch.cat([rows, last]).cpu(), order=2, batch_dims=1)

    check_gradients(warp, leaf(2, *(5, 4, 3, 2)[:ndim], 2), leaf(ndim, ndim + 1))


@pytest.mark.parametrize("align", ["edges", "centers"])
@pytest.mark.parametrize("order", [0, 1, 2, 3, 7])
@pytest.mark.parametrize("bound", [*BOUNDS, "sliding"])
def test_the_backward_of_resize_is_its_adjoint(device, leaf, bound, order, align):
    for shape, extra in [
        ((7, 13, 1), {}),
        ((9, 14, 5), {"domain": "centers", "prefilter": False}),
        ((6, 20, 2), {"antialias": False}),
    ]:
        image = leaf(2, 3, 18, 6, 5)
        result = gtt.resize(image, shape, order, bound, align, **extra, **TORCH_LAYOUT)
        cotangent = leaf(*result.shape)
        (gradient,) = torch.autograd.grad(result, image, cotangent)
        assert (gradient * image).sum().item() == pytest.approx(
            (result * cotangent).sum().item(), abs=1e-8
        )


def test_resize_keeps_channels_last(device, leaf):
    image = leaf(2, 5, 6, 7)
    interleaved = image.contiguous(memory_format=torch.channels_last)
    outcomes = []
    for result in (
        gtt.resize(interleaved, (9, 16), **TORCH_LAYOUT),
        torch.nn.functional.interpolate(interleaved, (9, 16), mode="bilinear"),
    ):
        assert result.is_contiguous(memory_format=torch.channels_last)
        gradients = torch.autograd.grad(result.sin().sum(), image, retain_graph=True)
        outcomes.append((result, *gradients))
    torch.testing.assert_close(*outcomes)


def test_second_derivatives(device, leaf):
    image, grid = leaf(5, 6), leaf(4, 2, high=5)
    for function in (lambda x: gtt.pull(x, grid.detach(), 3), lambda x: gtt.resize(x, (3, 8), 3)):
        assert torch.autograd.gradgradcheck(function, image, fast_mode=True, nondet_tol=1e-10)
    (slope,) = torch.autograd.grad(gtt.pull(image, grid, 3).sum(), grid, create_graph=True)
    with pytest.raises(NotImplementedError, match="second derivatives"):
        slope.sum().backward()


@pytest.mark.parametrize("corners", [False, True])
@pytest.mark.parametrize("padding", ["zeros", "border", "reflection"])
@pytest.mark.parametrize("mode", ["nearest", "bilinear"])
@pytest.mark.parametrize("spatial", [(5, 8), (4, 8, 7), (1, 3, 2)])
def test_grid_sample_is_pytorchs(device, leaf, spatial, mode, padding, corners):
    image = leaf(2, 3, *spatial)
    grid = leaf(2, *(6, 5, 4)[: len(spatial)], len(spatial), low=-4, high=4)
    if mode == "nearest":  # ties too
        grid = ((grid * 8).round() / 8).detach().requires_grad_()

    outcomes = []
    for function in (gtt.grid_sample, torch.nn.functional.grid_sample):
        result = function(image, grid, mode, padding, corners)
        outcomes.append((result, *torch.autograd.grad(result.sin().sum(), (image, grid))))
    torch.testing.assert_close(*outcomes)


@pytest.mark.parametrize("padding", ["zeros", "border", "reflection"])
@pytest.mark.parametrize("shape", [(2, 1, 30, 100), (2, 3, 30, 100), (1, 5, 6, 14, 50)])
def test_nearest_samples_at_rounded_ties_are_pytorchs(device, rng, shape, padding):
    image = torch.tensor(rng.random(shape, np.float32), device=device)
    ndim, halved = len(shape) - 2, [*shape[:2], *(length // 2 for length in shape[2:])]
    same = torch.eye(ndim, ndim + 1, device=device).expand(shape[0], -1, -1)
    grid = torch.nn.functional.affine_grid(same, halved, align_corners=False)
    theirs = torch.nn.functional.grid_sample(image, grid, "nearest", padding, False)
    assert torch.equal(gtt.grid_sample(image, grid, "nearest", padding), theirs)


@pytest.mark.parametrize("mode", ["nearest", "bilinear"])
@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize("channels", [1, 5, 27])
@pytest.mark.parametrize("spatial", [(40, 70), (9, 12, 37)])
def test_feature_maps(device, leaf, spatial, channels, dtype, mode):
    image = leaf(2, channels, *spatial).half().to(getattr(torch, dtype))
    grid = leaf(2, *spatial, len(spatial), low=-1.1, high=1.1).half().float()
    cotangent = leaf(*image.shape).detach().half()

    outcomes = []
    for function, inputs in [
        (gtt.grid_sample, (image, grid)),
        (torch.nn.functional.grid_sample, (image.double(), grid.double())),
    ]:
        result = function(*inputs, mode, align_corners=False)
        gradients = torch.autograd.grad(result, inputs, cotangent.to(result.dtype))
        outcomes.append([each.double() for each in (result, *gradients)])
    torch.testing.assert_close(*outcomes, atol=2e-3, rtol=2e-3 if dtype == "float16" else 1e-4)


def test_cubic_grid_sample(device, leaf):
    scipy_ndimage = pytest.importorskip("scipy.ndimage")
    image, grid = leaf(1, 1, 5, 6, 7), leaf(1, 2, 3, 4, 3)
    coordinates = (grid[0].detach().cpu().numpy()[..., ::-1] + 1) / 2 * [4, 5, 6]
    for mode, order in [("cubic", 3), ("bicubic", 3), (5, 5)]:
        expected = scipy_ndimage.map_coordinates(
            image[0, 0].detach().cpu(), np.moveaxis(coordinates, -1, 0), order=order, mode="mirror"
        )
        result = gtt.grid_sample(image, grid, mode, "reflection", True)
        np.testing.assert_allclose(result[0, 0].detach().cpu(), expected, atol=1e-9)
    check_gradients(lambda x, g: gtt.grid_sample(x, g, "cubic"), image, grid)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
def test_narrow_floats(device, leaf, dtype):
    image, grid, matrix = leaf(1, 2, 6, 7), leaf(1, 5, 4, 2), leaf(2, 3)
    for function in (
        lambda x: gtt.grid_sample(x, grid.to(x.dtype)),
        lambda x: gtt.warp_affine(x, matrix, order=3, **TORCH_LAYOUT),
        lambda x: gtt.resize(x, (4, 9), order=3, **TORCH_LAYOUT),
    ):
        outcomes = []
        for each in (getattr(torch, dtype), torch.float64):
            result = function(image.to(each))
            assert result.dtype == each
            outcomes.append((result.double(), *torch.autograd.grad(result.sum(), image)))
        torch.testing.assert_close(*outcomes, atol=1e-4 if dtype == "float32" else 0.1, rtol=0.01)


def test_labels_and_mistakes(device, leaf):
    labels = torch.tensor([[1, 7], [7, 7]], device=device)
    assert gtt.pull(labels, [[0.4, 0.4]], labels=True).tolist() == [7]
    assert gtt.pull(labels, np.eye(2, dtype=int)[::-1]).tolist() == [7, 7]
    with pytest.raises(ValueError, match="too few axes"):
        gtt.pull(labels, [[0, 0, 0]])
    with pytest.raises(ValueError, match="padding_mode"):
        gtt.grid_sample(leaf(1, 1, 2, 2), leaf(1, 1, 1, 2), padding_mode="wrap")
    with pytest.raises(ValueError, match="not linear"):
        gtt.resize(leaf(4, 4, 2), (2, 2), alpha=True).sum().backward()


def test_an_antialiased_warp_gives_no_wrong_gradient(device, leaf):
    image, halve = leaf(12), [[2, 0.5]]
    smoothed = gtt.warp_affine(image, halve, (6,), bound="dct2", antialias=True)
    torch.testing.assert_close(smoothed, gtt.resize(image, (6,)))
    with pytest.raises(NotImplementedError, match="use resize"):
        smoothed.sum().backward()
    check_gradients(lambda x: gtt.warp_affine(x, [[0.7, 0.5]], antialias=True), image)


def test_settings_follow_a_tensor_that_changes():
    fill, size = torch.tensor(1.0), torch.tensor([3])
    for _ in range(2):
        assert gt.pull([0.0], [[-5]], fill=fill).tolist() == [fill.item()]
        assert len(gt.kernel_offsets(1, size)) == size.item()
        fill += 1
        size += 2


def test_compiled_code_can_call_it():
    def function(image):
        return gtt.pull(image * 2, torch.tensor([[1], [0.5]])) + 1

    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Dynamo does not know")
        assert torch.compile(function, backend="eager")(torch.arange(3.0)).tolist() == [3, 2]


def test_work_is_queued_on_the_current_stream_without_waiting(device):
    if device == "cpu":
        pytest.skip("the CPU has no streams")

    def step(delay):
        image = torch.zeros(1, 1, 64, 64, 64, device=device)
        grid = torch.zeros(1, 8, 8, 8, 3, device=device)
        torch.cuda._sleep(delay)
        image.add_(2).requires_grad_()
        result = gtt.grid_sample(image, grid)
        result.backward(torch.ones_like(result))
        return result, image.grad

    with torch.cuda.stream(torch.cuda.Stream(device)):
        step(0)  # loading a kernel waits for the GPU
        result, gradient = step(10**9)
        assert not torch.cuda.current_stream().query()
        assert (result.mean().item(), gradient.sum().item()) == (2, 512)
    assert gt.device(device).get_stream() == 0


class Enlarged(torch.utils.data.Dataset):
    def __len__(self):
        return 4

    def __getitem__(self, index):
        return gtt.resize(torch.full((40, 40, 40), float(index)), (64, 64, 64), order=3)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_forked_data_loader_workers():
    expected = torch.stack([Enlarged()[index] for index in range(4)])
    loader = torch.utils.data.DataLoader(
        Enlarged(), batch_size=2, num_workers=2, multiprocessing_context="fork", timeout=120
    )
    assert torch.equal(torch.cat(list(loader)), expected)
