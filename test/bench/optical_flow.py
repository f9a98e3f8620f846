"""NvOf's errors and times beside those of OpenCV's DIS at its fast preset.

The photographs are scikit-image's, and those of Debian's lomiri-wallpapers-16.04 and
mate-backgrounds. None of them was used to choose the algorithm's constants.
"""

import argparse
import os
import time
from pathlib import Path

import cv2
import numpy as np
import skimage.data
from PIL import Image, ImageOps
from support.abi import LIBRARY
from support.mge_dumps import container
from support.motion import BLOCK, STEPS_PER_PIXEL, flow_of, frames_of, mean_error, similarity

os.environ["WRENLITE_LIBRARY"] = str(LIBRARY)
import wrenlite

PRESETS = ["fast", "medium", "slow"]
COLUMNS = [*PRESETS, "DIS"]
SAMPLES = ["coffee.png", "coins.png", "grass.png", "gravel.png", "ihc.png", "motorcycle_left.png"]
WALLPAPERS = ["friends", "life", "picosdeeuropa", "seeding"]
SIZE = (640, 480)
TIMED_SIZES = [(224, 224), SIZE, (1920, 1080)]
FARTHEST = 32
# Nearer to the borders, a block can leave the frame.
BORDER = 36
NOISE = 2
PERCENTILE = 10


def wallpapers():
    folder = Path("/usr/share/backgrounds")
    named = [next(folder.glob(f"{name}_by_*.jpg")) for name in WALLPAPERS]
    return named + sorted(folder.glob("mate/nature/*.jpg"))


def fitted(path, size):
    """With room for the frame to move in."""
    picture, room = Image.open(path), tuple(side + 2 * BORDER for side in size)
    picture.draft("RGB", room)
    return ImageOps.fit(picture.convert("RGB"), room, Image.Resampling.LANCZOS)


def photographs():
    """Each with the size of its frames."""
    for name in SAMPLES:
        picture = Image.open(Path(skimage.data.__file__).parent / name).convert("RGB")
        yield picture, tuple((side - 2 * BORDER) // BLOCK * BLOCK for side in picture.size)
    for path in wallpapers():
        yield fitted(path, SIZE), SIZE


def motions(random, size):
    """Each moves some pixel by up to FARTHEST, and half of the time by just that."""

    def reach():
        return random.choice([-1, 1]) * min(FARTHEST, random.uniform(1, 2 * FARTHEST))

    def shift():
        angle = random.uniform(0, np.pi)
        return reach() * np.array([np.cos(angle), np.sin(angle)])

    yield "Shift", similarity(size, shift())
    yield "Rotation", similarity(size, turn=reach())
    yield "Zoom", similarity(size, zoom=reach())
    yield "All three, with noise", similarity(size, shift() / 2, reach() / 3, reach() / 3)


class Estimators:
    def __init__(self, threads):
        self.networks = [wrenlite.load(container(f"nvof_{p}"), threads=threads) for p in PRESETS]
        cv2.setNumThreads(threads)
        self.dis = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_FAST)

    def calls(self, frames):
        """DIS takes grey frames, whose conversion is not timed."""
        feed, greys = (
            {"frames": frames[None]},
            [cv2.cvtColor(f, cv2.COLOR_RGBA2GRAY) for f in frames],
        )
        ours = [lambda network=network: network.run(feed)["flow"] for network in self.networks]
        return [*ours, lambda: self.dis.calc(*greys, None)]

    def flows(self, frames):
        *ours, theirs = (call() for call in self.calls(frames))
        blocks = cv2.resize(theirs, None, fx=1 / BLOCK, fy=1 / BLOCK, interpolation=cv2.INTER_AREA)
        return [*(flow[0, 0] / STEPS_PER_PIXEL for flow in ours), blocks]


def print_row(*cells):
    print("|", " | ".join(cells), "|")


def print_head(title):
    print_row(title, *COLUMNS)
    print("|---|" + "---:|" * len(COLUMNS))


def stereo_errors(estimators):
    """Middlebury's motorcycle, whose disparities were measured. They reach 60 pixels."""
    left, right, disparity = (each[:500, :740] for each in skimage.data.stereo_motorcycle())
    frames = np.stack([cv2.cvtColor(view, cv2.COLOR_RGB2RGBA) for view in (left, right)])
    shifts = -disparity.reshape(125, BLOCK, 185, BLOCK).mean((1, 3))
    is_known = np.isfinite(shifts)
    return [
        np.hypot(f[..., 0] - shifts, f[..., 1])[is_known].mean() for f in estimators.flows(frames)
    ]


def print_errors(estimators, seed):
    random, errors = np.random.default_rng(seed), {}
    for picture, size in photographs():
        for kind, motion in motions(random, size):
            frames, expected = frames_of(picture, size, motion), flow_of(size, motion)
            if "noise" in kind:
                frames = np.uint8(np.clip(random.normal(frames, NOISE).round(), 0, 255))
            found = [mean_error(flow, expected, BORDER) for flow in estimators.flows(frames)]
            errors.setdefault(kind, []).append(found)
    print_head("Mean error (worst pair)")
    for kind, rows in errors.items():
        print_row(kind, *(f"{np.mean(e):.2f} ({np.max(e):.2f})" for e in np.transpose(rows)))
    print_row("A real stereo pair", *(f"{error:.2f}" for error in stereo_errors(estimators)))
    pairs = np.concatenate(list(errors.values()))
    losses = (pairs > pairs[:, -1:]).sum(0)[:-1]
    print_row(f"Of {len(pairs)} pairs, worse than DIS", *map(str, losses), "")


def seconds(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def print_times(estimators, rounds):
    print_head("Milliseconds (worst ratio to DIS)")
    for size in TIMED_SIZES:
        times = []
        for path in wallpapers()[::4]:
            frames = frames_of(fitted(path, size), size, similarity(size, (9, -5), 8, 8))
            calls = estimators.calls(frames)
            turns = [[seconds(call) for call in calls] for _ in range(rounds)]
            times.append(np.percentile(turns, PERCENTILE, axis=0) * 1e3)
        *ours, theirs = np.transpose(times)
        cells = [f"{t.mean():.2f} ({(t / theirs).max():.2f})" for t in ours]
        print_row(f"{size[0]} x {size[1]}", *cells, f"{theirs.mean():.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["errors", "times"])
    parser.add_argument("--seed", type=int, default=0, help="of the motions")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=8)
    arguments = parser.parse_args()
    estimators = Estimators(arguments.threads)
    print(f"OpenCV {cv2.__version__}, {arguments.threads} thread(s)\n")
    if arguments.only != "times":
        print_errors(estimators, arguments.seed)
        print()
    if arguments.only != "errors":
        print_times(estimators, arguments.rounds)


if __name__ == "__main__":
    main()
