"""NvOf, from the real MegEngine's dumps. test/bench/optical_flow.py measures it on photographs."""

import numpy as np
import pytest
from PIL import Image
from support.mge_dumps import container
from support.mge_writer import Graph
from support.motion import STEPS_PER_PIXEL, flow_of, frames_of, mean_error, similarity, view
from support.tool import Tool

import wrenlite

SIZE = (322, 243)
MOTIONS = {
    "shift": {"shift": (-25.3, 19.6)},
    "turn": {"turn": 32},
    "zoom": {"zoom": -32},
    "all": {"shift": (5.5, -7.25), "turn": -12, "zoom": 10},
}


def texture(seed, side=480):
    """Noise whose amplitude falls with its frequency, as a photograph's does."""
    frequencies = np.hypot(*np.meshgrid(*[np.fft.fftfreq(side)] * 2))
    noise = np.random.default_rng(seed).standard_normal((side, side))
    values = np.fft.ifft2(np.fft.fft2(noise) / (frequencies + 0.01) ** 1.3).real
    return Image.fromarray(np.uint8(np.clip(128 + 35 * values / values.std(), 0, 255)))


def flow(frames, model="nvof_medium", **settings):
    return wrenlite.load(container(model), **settings).run({"frames": frames})["flow"]


def pixels(frames, model="nvof_medium"):
    return flow(frames[None], model)[0, 0] / STEPS_PER_PIXEL


@pytest.mark.parametrize("name", MOTIONS)
def test_known_motion_is_found_and_more_effort_finds_it_better(name):
    motion = similarity(SIZE, **MOTIONS[name])
    frames, expected = frames_of(texture(1), SIZE, motion), flow_of(SIZE, motion)
    slow, medium, fast = (
        mean_error(pixels(frames, f"nvof_{preset}"), expected, 36)
        for preset in ("slow", "medium", "fast")
    )
    assert slow < medium < fast < 0.25


def test_an_object_moves_apart_from_its_background_under_noise_and_a_change_of_light():
    back, front = similarity(SIZE, (-6, 2)), similarity(SIZE, (9, 7))
    frames = frames_of(texture(2), SIZE, back)
    thing = frames_of(texture(3), SIZE, front)
    frames[0, 80:160, 120:200] = thing[0, 80:160, 120:200]
    frames[1, 87:167, 129:209] = thing[1, 87:167, 129:209]
    noisy = frames + np.random.default_rng(0).normal(0, 2, frames.shape)
    noisy[1] = 0.9 * noisy[1] + 25
    found = pixels(np.uint8(np.clip(noisy, 0, 255)))
    assert mean_error(found[20:40, 30:50], [9, 7], 12) < 0.25
    assert mean_error(found[:, :28], [-6, 2], 12) < 0.25


def test_each_pair_of_each_clip_is_on_its_own_and_threads_change_nothing():
    size = (601, 450)
    views = [view(texture(4, 640), size, similarity(size, (i, -2 * i), 3 * i)) for i in range(6)]
    clips = np.reshape(views, (2, 3, 450, 601, 4))
    for model in ("nvof_slow", "nvof_fast"):
        whole = flow(clips, model)
        assert (whole.dtype, whole.shape) == (np.int16, (2, 2, 113, 151, 2))
        np.testing.assert_array_equal(flow(clips, model, threads=3), whole)
        np.testing.assert_array_equal(flow(clips[1:, 1:], model), whole[1:, 1:])


def test_alpha_and_the_order_of_red_and_blue_do_not_matter():
    frames = frames_of(
        Image.merge("RGB", [texture(i) for i in range(3)]), SIZE, similarity(SIZE, 3)
    )
    other = frames[..., [2, 1, 0, 3]]
    other[..., 3] = np.random.default_rng(0).integers(0, 256, other.shape[:-1])
    np.testing.assert_array_equal(pixels(other), pixels(frames))


@pytest.mark.parametrize("size", [(1, 1), (9, 40), (10, 10), (27, 300), (64, 64)])
def test_still_and_blank_frames_of_any_size_give_zeros(size):
    still = frames_of(texture(5), size, np.eye(3))
    zeros = np.zeros_like(flow_of(size, np.eye(3)))
    for frames in (still, np.full_like(still, 200)):
        np.testing.assert_array_equal(pixels(frames), zeros, strict=True)


def test_version_1_and_a_wren_file_give_the_same(tmp_path):
    frames = frames_of(texture(6), SIZE, similarity(SIZE, 4, 5))[None]
    np.testing.assert_array_equal(flow(frames, "nvof_v1"), flow(frames))
    Tool(tmp_path).run(container("nvof_slow"), "--model_dump=flow.wren")
    saved = wrenlite.load(tmp_path / "flow.wren").run({"frames": frames})["flow"]
    np.testing.assert_array_equal(saved, flow(frames, "nvof_slow"))


def test_one_frame_has_no_flow():
    assert flow(np.zeros((2, 1, 8, 8, 4), np.uint8)).shape == (2, 0, 2, 2, 2)


def test_errors_name_their_cause():
    with pytest.raises(wrenlite.Error, match=r"expected frames \{N, T, H, W, 4\}"):
        flow(np.zeros((1, 2, 8, 8, 3), np.uint8))
    with pytest.raises(wrenlite.Error, match="more than 32768 pixels"):
        flow(np.zeros((1, 2, 1, 40000, 4), np.uint8))
    graph = Graph()
    frames = graph.input("frames", np.zeros((1, 2, 8, 8, 4), np.uint8))
    with pytest.raises(wrenlite.Error, match="the precision 3 is not supported"):
        wrenlite.load(graph.v2(graph.add("NvOf", [frames], ("NvOf", {"preset": 3}))))
