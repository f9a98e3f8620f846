"""Resizing, warping, colour conversion and detection."""

from functools import partial

import megengine.functional as F
import numpy as np
from case import Case, builtin_call
from megengine.core.ops import builtin

BORDERS = ["replicate", "reflect", "reflect_101", "wrap", "constant"]
FILTERS = ["nearest", "linear", "cubic", "lanczos4"]


def each(function, keyword, values):
    return lambda *inputs: [function(*inputs, **{keyword: value}) for value in values]


def resize_cases(draw):
    x = draw.normal(1, 2, *draw.pair(4, 7))
    for name, size in [("up", draw.pair(8, 11)), ("down", draw.pair(2, 3))]:
        modes = each(
            partial(F.nn.interpolate, size=size), "mode", ["nearest", "bilinear", "bicubic"]
        )
        yield Case(f"resize_{name}", modes, [x])
    # With these extents, rounding in float32 moves some of the sources.
    yield Case(
        "resize_nearest_rounding",
        partial(F.nn.interpolate, size=(46, 1), mode="nearest"),
        [draw.normal(1, 1, 14, 1)],
    )
    yield Case(
        "resize_by_factor",
        partial(F.nn.interpolate, scale_factor=2),
        [x],
        later_runs=[[draw.image()]],
    )
    yield Case("resize_corners", partial(F.nn.interpolate, size=(9, 4), align_corners=True), [x])
    yield Case(
        "resize_line", partial(F.nn.interpolate, size=9, mode="linear"), [draw.normal(1, 2, 5)]
    )
    volumes = each(
        partial(F.nn.interpolate, size=(4, 2, 5), mode="trilinear"), "align_corners", [False, True]
    )
    yield Case("resize_volume", volumes, [draw.normal(1, 2, 2, 3, 3)])
    nhwc = builtin_call(builtin.Resize(imode="linear", format="NHWC"))
    picture = draw.integers(0, 255, 1, 5, 6, 3, dtype="uint8")
    yield Case("resize_picture", nhwc, [picture, np.int32([7, 4])], steps=1)


def warp_cases(draw):
    matrices = np.float32(np.eye(3)) + draw.uniform(-1, 1, 2, 3, 3) * np.float32(
        [[0.4, 0.4, 3]] * 2 + [[0.03, 0.03, 0]]
    )
    x = draw.normal(2, 2, 4, 5)
    for name, function, m in [
        ("perspective", partial(F.warp_perspective, out_shape=(4, 6), border_val=0.5), matrices),
        ("affine", partial(F.warp_affine, out_shape=(4, 6), border_val=0.5), matrices[:, :2]),
    ]:
        yield Case(
            f"warp_{name}", each(partial(function, format="NCHW"), "border_mode", BORDERS), [x, m]
        )
        nhwc = partial(function, format="NHWC")
        yield Case(f"warp_{name}_nhwc", nhwc, [draw.normal(2, 4, 5, 4), m])
        for border in ["reflect", "constant"]:
            filters = each(partial(nhwc, border_mode=border), "interp_mode", FILTERS)
            yield Case(f"warp_{name}_{border}_filters", filters, [draw.normal(2, 4, 5, 1), m])
        picture = draw.integers(0, 255, 2, 4, 5, 3, dtype="uint8")
        yield Case(
            f"warp_{name}_picture", each(nhwc, "interp_mode", FILTERS[:3]), [picture, m], steps=1
        )
    yield Case(
        "warp_chosen_images",
        lambda x, m, i: F.warp_perspective(x, m, (3, 3), i),
        [draw.normal(3, 2, 4, 5), matrices, np.int32([2, 0])],
    )
    positions = draw.uniform(-6, 11, 2, 3, 4, 2)
    positions[0, 0] = [[0.5, 1.5], [2.5, 0.5], [1, 1], [-0.5, 3.5]]
    for mode in FILTERS[:2]:
        remap = partial(F.remap, scalar=0.5, interp_mode=mode)
        yield Case(f"remap_{mode}", each(remap, "border_mode", BORDERS), [x, positions])


def color_cases(draw):
    def convert(modes):
        return lambda x: [F.nn.cvt_color(x, mode) for mode in modes]

    def pixels(*shape):
        return [draw.integers(0, 255, *shape, dtype="uint8")]

    from_rgb = ["RGB2GRAY", "RGB2YUV", "YUV2RGB"]
    yield Case("color_float", convert(from_rgb), [draw.uniform(0, 1, 1, 2, 3, 3)])
    yield Case(
        "color_rgb", convert([*from_rgb, "RGB2BGR", "BGR2RGB", "BGR2GRAY"]), pixels(2, 3, 3, 3)
    )
    yield Case("color_gray", convert(["GRAY2RGB"]), pixels(1, 2, 3, 1))
    yield Case("color_rgba", convert(["RGBA2RGB", "RGBA2BGR", "RGBA2GRAY"]), pixels(1, 2, 3, 4))
    for planes in ["NV21", "NV12", "YV12", "YU12"]:
        modes = ["YUV2GRAY", "YUV2RGB", "YUV2BGR", "BT601_YUV2RGB", "BT601_YUV2BGR"]
        yield Case(
            f"color_{planes}", convert([f"{mode}_{planes}" for mode in modes]), pixels(2, 6, 4, 1)
        )
    yield Case("color_YCrCb", convert(["YCrCb2RGB", "YCrCb2BGR"]), pixels(1, 3, 4, 1))


def boxes(draw, count, low, high):
    corners = draw.uniform(low, high, count, 2)
    return np.hstack([corners, corners + draw.uniform(0, (high - low) * 0.8, count, 2)])


def detection_cases(draw):
    x = draw.normal(2, 4, 6, 7)
    regions = np.hstack([draw.integers(0, 1, 3, 1, dtype="float32"), boxes(draw, 3, -3, 10)])
    yield Case(
        "roi_pooling",
        each(partial(F.nn.roi_pooling, output_shape=(2, 3), scale=0.6), "mode", ["max", "average"]),
        [x, regions],
    )
    for aligned in [False, True]:
        align = partial(
            F.nn.roi_align,
            output_shape=(2, 3),
            spatial_scale=0.6,
            sample_points=(2, 3),
            aligned=aligned,
        )
        yield Case(f"roi_align_{aligned}", each(align, "mode", ["max", "average"]), [x, regions])
    for fixed in [False, True]:
        pool = partial(
            F.nn.deformable_psroi_pooling,
            no_trans=fixed,
            part_size=2,
            pooled_h=3,
            pooled_w=3,
            sample_per_part=2,
            spatial_scale=0.6,
            trans_std=0.2,
        )
        yield Case(f"deformable_pooling_{fixed}", pool, [x, regions, draw.normal(3, 2, 3, 3)])
    candidates = [[boxes(draw, n, 0, 9), draw.uniform(0, 1, n)] for n in (20, 1, 9)]
    yield Case(
        "nms",
        partial(F.nn.nms, iou_thresh=0.2, max_output=8),
        candidates[0],
        later_runs=candidates[1:],
    )
    pair = [draw.normal(1, 2, 6, 7) for _ in range(2)]
    yield Case("correlation", partial(F.nn.correlation, max_displacement=1, pad_size=1), pair)
    differences = partial(
        F.nn.correlation,
        kernel_size=3,
        max_displacement=3,
        stride1=2,
        stride2=2,
        pad_size=3,
        is_multiply=False,
    )
    yield Case("correlation_strided", differences, pair)


GROUPS = [resize_cases, warp_cases, color_cases, detection_cases]
