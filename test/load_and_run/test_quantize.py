"""load_and_run --quantize. Expected outputs are ONNX Runtime's, from the float model."""

import json
import re

import numpy as np
import pytest
from PIL import Image
from support.lite import Network
from support.onnx_models import Random, run_onnxruntime, with_weights
from support.steps import operators_run
from support.tool import Tool

FLAGS = ["--quantize=int8.wren", "--calibration=samples"]


def residual_network(**replaced):
    random = Random()
    weights = {
        "w0": random.floats(32, 3, 3, 3) / 5,
        "w1": random.floats(32, 32, 3, 3) / 17,
        "w2": random.floats(32, 1, 3, 3) / 3,
        "w3": random.floats(32, 32, 1, 1) / 6,
        "w4": random.floats(48, 64, 1, 1) / 8,
        "w5": random.floats(10, 48) / 7,
        "v": np.abs(random.floats(32)) + 0.5,
    }
    return with_weights(
        """g (float[N, 3, 16, 16] x) => (float[N, 10] y) {
        stem = Conv<pads = [1, 1, 1, 1]>(x, w0)  n = BatchNormalization(stem, v, v, v, v)
        r = Relu(n)  p = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(r)
        dense = Conv<pads = [1, 1, 1, 1]>(p, w1, v)  d = Relu(dense)
        depthwise = Conv<pads = [1, 1, 1, 1], group = 32>(d, w2)  s = Add(depthwise, p)  t = Relu(s)
        side = Conv(t, w3)  both = Concat<axis = 1>(t, side)
        a = AveragePool<kernel_shape = [2, 2], strides = [2, 2]>(both)
        last = Conv(a, w4)  m = GlobalAveragePool(last)  f = Flatten(m)
        y = Gemm<transB = 1>(f, w5) }""",
        **weights | replaced,
    )


def relative_error(actual, expected):
    return np.linalg.norm(actual - expected) / np.linalg.norm(expected)


class Quantizer(Tool):
    def __init__(self, folder):
        super().__init__(folder)
        self.samples = folder / "samples"
        self.samples.mkdir()
        self.result = folder / "int8.wren"

    def add(self, arrays):
        for index, array in enumerate(arrays):
            np.save(self.samples / f"{index}.npy", array)

    def quantize(self, model, *flags):
        return self.run(model.SerializeToString(), *FLAGS, *flags).stdout

    def refusal(self, model, *flags):
        message = self.fail(model.SerializeToString(), *FLAGS, *flags)
        assert not self.result.exists()
        return message

    def error(self, model, inputs):
        (actual,) = Network(self.result).run(inputs)
        return relative_error(actual, run_onnxruntime(model, inputs)[0])


@pytest.fixture
def tool(tmp_path):
    return Quantizer(tmp_path)


def test_the_file_is_small_and_close_and_the_report_is_true(tool):
    model, samples = residual_network(), Random(1).floats(12, 3, 16, 16)
    tool.add(samples)
    report = tool.quantize(model)
    assert "6 of 6 layers in int8, calibrated on 12 samples" in report
    assert tool.result.stat().st_size < 0.45 * model.ByteSize()
    assert tool.error(model, {"x": Random(2).floats(5, 3, 16, 16)}) < 0.02

    (got,), (wanted,) = (
        Network(tool.result).run({"x": samples}),
        run_onnxruntime(model, {"x": samples}),
    )
    error, same = re.search(r"output 'y': error ([\d.]+)%.* class in (\d+) of 12", report).groups()
    assert float(error) == pytest.approx(100 * relative_error(got, wanted), abs=0.011)
    assert int(same) == np.sum(got.argmax(1) == wanted.argmax(1))
    assert f"-> {tool.result.stat().st_size / 1e3:.1f} kB" in report
    assert re.search(r"time: [\d.]+ \w+ -> [\d.]+ \w+ \(speed-up [\d.]+\)", report)


def test_images_stay_in_bytes_from_the_first_convolution_to_the_last(tool):
    tool.add(Random(1).floats(2, 1, 3, 16, 16))
    tool.quantize(residual_network())
    steps = operators_run(tool.result, {"x": Random().floats(1, 3, 16, 16)})
    assert not {"Conv", "MatMul", "Binary", "Unary", "Dequantize"} & set(steps), steps
    assert steps.count("Quantize") == 2, steps


def with_a_huge_feature(layer, extents):
    """Three layers. The second ignores one feature, which takes up all the range of its input."""
    first, second, third = Random().floats(3, 16, 16)
    first[0] *= 300
    second[:, 0] = 0
    shape = ", ".join(map(str, extents))
    return with_weights(
        f"""g (float[N, {shape}] x) => (float[N, {shape}] y) {{
        early = {layer}(x, a)  middle = {layer}(early, b)  y = {layer}(middle, c) }}""",
        **{n: w.reshape(16, *extents) for n, w in zip("abc", [first, second, third], strict=True)},
    )


def test_a_product_is_shielded_from_a_huge_feature(tool):
    model = with_a_huge_feature("Gemm<transB = 1>", [16])
    tool.add(Random(1).floats(4, 500, 16))
    assert "3 of 3 layers" in tool.quantize(model)
    assert tool.error(model, {"x": Random(2).floats(50, 16)}) < 0.04


def test_the_worst_layer_is_named_and_can_stay_in_float(tool):
    model = with_a_huge_feature("Conv", [16, 1])
    tool.add(Random(1).floats(4, 500, 16, 1))
    inputs = {"x": Random(2).floats(50, 16, 1)}
    assert re.search(r"lose most.*\n +[\d.]+% +middle\n", tool.quantize(model, "--max_error=1e4"))
    assert tool.error(model, inputs) > 0.3
    for names, count in [("middle", 2), ("mid*;y", 1)]:
        assert f"{count} of 3 layers" in tool.quantize(model, f"--keep_float={names}")
        assert tool.error(model, inputs) < 0.03


def test_the_layer_that_does_the_damage_is_found_and_keeps_small_weights(tool):
    random = Random()
    weights = random.floats(8, 64, 64, 1) / 8
    weights[3, 0] *= 300
    weights[4, :, 0] = 0
    layers = "  ".join(f"v{i + 1} = Conv(v{i}, w{i})" for i in range(8))
    model = with_weights(
        f"g (float[1, 64, L] v0) => (float[1, 64, L] v8) {{ {layers} }}",
        **{f"w{i}": w for i, w in enumerate(weights)},
    )
    tool.add(random.floats(6, 1, 64, 200))
    inputs = {"v0": random.floats(1, 64, 200)}
    assert "8 of 8 layers" in tool.quantize(model, "--max_error=1e4")
    assert tool.error(model, inputs) > 0.3
    report = tool.quantize(model)
    assert "7 of 8 layers" in report
    assert "suffer otherwise:\n  v5 (weights stored in int8)\n" in report
    assert tool.error(model, inputs) < 0.05
    assert tool.result.stat().st_size < 0.4 * model.ByteSize()


def cancelling_weights(random, inputs, outputs):
    """For inputs whose second half repeats the first. Rounding loses what the halves differ by."""
    large = 300 * random.floats(inputs // 2, outputs)
    return np.concatenate([large, random.floats(inputs // 2, outputs) - large])


def test_weights_that_do_not_bear_rounding_stay_in_float32(tool):
    random = Random()
    model = with_weights(
        """g (float[N, 8] x) => (float[N, 64] y) {
        twice = Concat<axis = 1>(x, x)  frail = MatMul(twice, a)  y = MatMul(frail, b) }""",
        a=cancelling_weights(random, 16, 16),
        b=random.floats(16, 64),
    )
    tool.add(random.floats(4, 100, 8))
    assert "suffer otherwise:\n  frail\n" in tool.quantize(model)
    assert tool.error(model, {"x": random.floats(50, 8)}) < 0.03


def test_a_model_that_cannot_be_faithful_is_not_written(tool):
    random = Random()
    model = with_weights(
        """g (float[N, 8] x) => (float[N, 16] y) {
        twice = Concat<axis = 1>(x, x)  y = MatMul(twice, a) }""",
        a=cancelling_weights(random, 16, 16),
    )
    tool.add(random.floats(4, 100, 8))
    assert re.search(r"cannot make a faithful.*output 'y'.*limit is 10%", tool.refusal(model))
    tool.result.write_bytes(b"an earlier result")
    tool.fail(model.SerializeToString(), *FLAGS)
    assert tool.result.read_bytes() == b"an earlier result"


def detector(ending, outputs, **constants):
    """Four boxes in pixels and six scores at each place. Only the scores' branch is frail."""
    random = Random()
    widen, classify = random.floats(16, 16, 1) / 4, random.floats(6, 16, 1) / 4
    widen[0] *= 100
    classify[:, 0] = 0
    return with_weights(
        f"""g (float[1, 16, 300] x) => ({outputs}) {{
        boxes = Conv(x, locate)  wide = Conv(x, widen)  logits = Conv(wide, classify, prior)
        scores = Sigmoid(logits)  {ending} }}""",
        locate=50 * random.floats(4, 16, 1),
        widen=widen,
        classify=classify,
        prior=np.full(6, -3, "f4"),
        **constants,
    )


@pytest.mark.parametrize("axis", [1, 2])
def test_scores_are_judged_apart_from_the_boxes_in_their_tensor(tool, axis):
    order = [0, 1, 2] if axis == 1 else [0, 2, 1]
    ending = f"both = Concat<axis = 1>(boxes, scores)  y = Transpose<perm = {order}>(both)"
    model, samples = detector(ending, "float[1, A, B] y"), Random(1).floats(1, 1, 16, 300)
    tool.add(samples)

    def error_of_scores():
        inputs = {"x": samples[0]}
        (got,), (wanted,) = Network(tool.result).run(inputs), run_onnxruntime(model, inputs)
        assert relative_error(got, wanted) < 0.02
        return relative_error(*(np.take(y, range(4, 10), axis) for y in (got, wanted)))

    report = tool.quantize(model, "--max_error=1e4")
    assert error_of_scores() > 0.15
    for label in ["output 'y'", f"4 to 9 on axis {axis}"]:
        reported = float(re.search(rf"{label}: error ([\d.]+)%", report)[1])
        assert reported == pytest.approx(100 * error_of_scores(), abs=0.011)
    assert "2 of 3 layers" in tool.quantize(model)
    assert error_of_scores() < 0.04


def test_what_is_selected_is_judged_by_the_values_it_is_selected_from(tool):
    ending = """best = ReduceMax<keepdims = 0>(scores, one)  top, places = TopK(best, k)
        y = Gather<axis = 2>(boxes, places)"""
    model = detector(ending, "float[1, 4, 1, 50] y", k=np.int64([50]), one=np.int64([1]))
    tool.add(Random(1).floats(4, 1, 16, 300))
    report = tool.quantize(model)
    assert "2 of 3 layers" in report
    assert re.findall(r"(?m)^(\w+ '\w+'): error", report) == ["value 'best'", "value 'boxes'"]


def test_the_background_class_does_not_hide_the_error_of_the_others(tool):
    ending = "shifted = Add(logits, background)  y = Softmax<axis = 1>(shifted)"
    model = detector(ending, "float[1, 6, 300] y", background=7 * np.eye(6, 1, dtype="f4"))
    tool.add(Random(1).floats(4, 1, 16, 300))
    tool.quantize(model)
    inputs = {"x": Random(2).floats(1, 16, 300)}
    (got,), (wanted,) = Network(tool.result).run(inputs), run_onnxruntime(model, inputs)
    assert relative_error(got[:, 1:], wanted[:, 1:]) < 0.1


def test_an_offset_does_not_hide_the_error(tool):
    ending = "y = Add(logits, offset)"
    model = detector(ending, "float[1, 6, 300] y", offset=np.float32(15))
    tool.add(Random(1).floats(4, 1, 16, 300))
    tool.quantize(model)
    inputs = {"x": Random(2).floats(1, 16, 300)}
    (got,), (wanted,) = Network(tool.result).run(inputs), run_onnxruntime(model, inputs)
    assert np.std(got - wanted) < 0.05 * np.std(wanted)


@pytest.mark.parametrize("ending", ["Softmax(z)", "Sigmoid(z)", "Relu(z)"])
def test_rare_classes_and_idle_features_are_no_parts_of_their_own(tool, ending):
    random = Random()
    model = with_weights(
        f"g (float[N, 16] x) => (float[N, 6] y) {{ z = Gemm(x, w, b)  y = {ending} }}",
        w=random.floats(16, 6) / 4,
        b=np.float32([0, 0, 0, 0, -6, -20] if ending != "Relu(z)" else [1, 1, 1, 1, -2, -20]),
    )
    tool.add(random.floats(4, 100, 16))
    report = tool.quantize(model)
    assert "1 of 1 layer in int8" in report
    assert "parts" not in report


def test_the_report_says_when_the_result_is_no_faster(tool):
    tool.add(Random(1).floats(2, 3, 16, 16))
    report = tool.quantize(residual_network())
    speed_up = float(re.search(r"speed-up ([\d.]+)", report)[1])
    assert speed_up == 1.05 or ("is no faster" in report) == (speed_up < 1.05)


def test_classes_are_counted_along_the_one_long_axis(tool):
    text = "g (float[2, 1, 8] x) => (float[2, 1, 8] y) { y = MatMul(x, w) }"
    tool.add([np.eye(2, 8, dtype="f4")[:, None]] * 3)
    assert "same top class in 6 of 6" in tool.quantize(with_weights(text, w=np.eye(8, dtype="f4")))


def test_rare_outliers_do_not_set_the_range(tool):
    random = Random()
    model = with_weights(
        "g (float[1, 1, L] x) => (float[1, 1, L] y) { y = Conv(x, w) }", w=np.ones((1, 1, 1), "f4")
    )
    samples = random.floats(4, 1, 800_000)
    samples[0, 0, 0] = 40
    tool.add(samples)
    tool.quantize(model)
    # Steps that covered the outlier would leave an error of 45 / 255 / sqrt(12), which is 5.1%.
    assert tool.error(model, {"x": random.floats(1, 1, 8000)}) < 0.025


def test_the_input_of_a_product_is_never_clipped(tool):
    text = "g (float[N, 8] x) => (float[N, 8] y) { y = MatMul(x, w) }"
    model, samples = with_weights(text, w=np.eye(8, dtype="f4")), Random().floats(1, 100_000, 8)
    samples[0, 0] = 40
    tool.add(samples)
    tool.quantize(model)
    assert tool.error(model, {"x": samples[0, :1]}) < 0.01


def test_the_bias_makes_up_for_what_the_weights_lose_on_average(tool):
    random = Random()
    # All weights but the first round to 0, and together they add 2 on average.
    weights = np.full((1001, 2), 0.002, "f4")
    weights[0] = 1
    model = with_weights("g (float[N, 1001] x) => (float[N, 2] y) { y = MatMul(x, w) }", w=weights)
    tool.add(random.floats(3, 40, 1001) / 10 + 1)
    tool.quantize(model)
    assert tool.error(model, {"x": random.floats(40, 1001) / 10 + 1}) < 0.01


def test_pictures_in_folders_among_other_files(tool):
    pixels = Random().full_range(np.uint8, 3, 16, 16, 3)
    for name, picture in zip(["cats/a.PNG", "cats/b c.png", "d.ppm"], pixels, strict=True):
        (tool.samples / name).parent.mkdir(exist_ok=True)
        Image.fromarray(picture).save(tool.samples / name)
    for name in ["labels.txt", "._d.png"]:
        (tool.samples / name).write_text("not a sample")
    model = residual_network()
    assert "on 3 samples" in tool.quantize(model, "--mean=0.5", "--std=0.1")
    x = (pixels.transpose(0, 3, 1, 2).astype("f4") / 255 - 0.5) / 0.1
    assert tool.error(model, {"x": x}) < 0.02


def test_several_inputs_an_embedding_and_an_infinite_mask(tool):
    random = Random()
    model = with_weights(
        """g (int64[T] tokens, float[T] "in/mask") => (float[T, 64] y) {
        e = Gather(table, tokens)  q = MatMul(e, w)  k = Transpose(e)  s = MatMul(q, k)
        masked = Add(s, "in/mask")  p = Softmax(masked)  m = MatMul(p, e)  o = MatMul(m, w)
        y = Add(o, e) }""",
        table=random.floats(2000, 64),
        w=random.floats(64, 64) / 64,
    )

    def sample(length):
        mask = np.float32([0] * (length - 1) + [-np.inf])
        return {"tokens": random.integers(0, 1999, length), "in/mask": mask}

    for length in [9, 30]:
        (folder := tool.samples / str(length)).mkdir()
        for name, array in sample(length).items():
            np.save(folder / name.replace("/", "_"), array)
    entry = {"shape": [2], "type": "int32", "raw": [0, 1]}
    (tool.samples / "more.json").write_text(json.dumps({"tokens": entry, "in/mask": entry}))
    assert "3 of 3 layers in int8, calibrated on 3 samples" in tool.quantize(model)
    assert tool.result.stat().st_size < 0.3 * model.ByteSize()
    assert tool.error(model, sample(20)) < 0.02

    tool.result.unlink()
    (tool.samples / "9/tokens.npy").unlink()
    assert "sample 'samples/9': it has no file for the input 'tokens'" in tool.refusal(model)


def test_dead_channels_and_inputs_that_are_always_zero(tool):
    model = residual_network(
        w3=np.full((32, 32, 1, 1), 1e-42, "f4"), w1=np.zeros((32, 32, 3, 3), "f4")
    )
    tool.add(Random(1).floats(8, 3, 16, 16))
    tool.quantize(model)
    assert tool.error(model, {"x": Random(2).floats(2, 3, 16, 16)}) < 0.02


def test_refusals_name_the_cause_and_write_nothing(tool):
    model = residual_network()
    assert "'samples' holds no samples" in tool.refusal(model)
    assert "cannot read the folder 'nowhere'" in tool.refusal(model, "--calibration=nowhere")
    assert "--quantize and --calibration" in tool.refusal(model, "--calibration=")
    assert "--verify cannot be combined" in tool.refusal(model, "--verify")
    assert "would overwrite the model" in tool.refusal(model, "--quantize=./model")
    assert "name it 'int8.wren'" in tool.refusal(model, "--quantize=int8.ONNX")
    assert not (tool.folder / "int8.ONNX").exists()
    assert "there is no folder" in tool.refusal(model, "--quantize=nowhere/int8.wren")
    tool.add([np.zeros((1, 3, 16, 16), "f4")])
    assert "must be above 0" in tool.refusal(model, "--max_error=0")
    assert "no layer matches 'stme'" in tool.refusal(model, "--keep_float=stem;stme")
    assert "nothing to quantise" in tool.refusal(model, "--keep_float=*")
    tool.add([np.zeros((1, 3, 16, 16), "f4"), np.zeros((1, 4, 16, 16), "f4")])
    assert re.search("sample 'samples/1.npy'.*3 input channels", tool.refusal(model))
    tool.add([np.zeros((1, 3, 16, 16), "f4"), np.full((1, 3, 16, 16), np.nan, "f4")])
    assert "nothing to quantise" in tool.refusal(model)
