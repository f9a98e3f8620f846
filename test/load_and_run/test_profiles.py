"""--layers, --trace, --report and --profile."""

import json
import re
import subprocess
from html.parser import HTMLParser

import numpy as np
import onnx
import pytest
from support.cuda import use_gpu
from support.onnx_models import Random, single_node
from support.tiny_models import DENSE, model

TRAINED = ", ".join(map(str, np.random.default_rng(0).normal(size=36)))
BLOCK = model(f"""(float[1, 2, 4, 4] x) => (float[1, 2, 2, 2] y)
    <float[2, 2, 3, 3] w = {{{TRAINED}}}, float[2] n = {{1, 2}}> {{
    conv = Conv<pads = [1, 1, 1, 1]>(x, w)
    norm = BatchNormalization(conv, n, n, n, n)   relu = Relu(norm)
    pool = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(relu)
    exp = Exp(pool)   y = Mul(exp, pool) }}""")
HOSTILE = "../</script><!-- <img src=x onerror=alert(1)> \"'\\ &amp; \x1b[2J\n\u2028 FINDINGS_JSON"


class Page(HTMLParser):
    """The tags of a report, and the data in it."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.texts.append(text)
        if self.tags and self.tags[-1][1].get("id") == "findings" and text.strip():
            self.findings = json.loads(text)


def working_layers(findings):
    return [layer for layer in findings["layers"] if layer["operator"] != "Copy"]


def test_layers_have_the_models_names_and_list_what_was_fused(tool):
    layers = working_layers(tool.findings(BLOCK, "--layers"))
    assert [(x["name"], x["operator"], [y["name"] for y in x["fused"]]) for x in layers] == [
        ("conv", "Conv", ["norm", "relu"]),
        ("pool", "MaxPool", []),
        ("exp", "ElementwiseChain", ["y"]),
    ]
    printed = tool.run(BLOCK, "--layers").stdout
    assert re.search(r"^layers: \d steps in .* GFLOP/s, \d+% of the peak of \d+", printed)
    assert re.search(r"% +conv +Conv +\S+ +\{1,2,4,4\} +BatchNorm Relu\n", printed)
    assert re.search(r"\(\d more\)", tool.run(BLOCK, "--max_layers=1").stdout)


def test_copies_to_and_from_a_gpu_are_layers(tool, monkeypatch):
    use_gpu(monkeypatch)
    first, product, last = tool.findings(DENSE, "--layers", "--cuda")["layers"]
    assert (first["name"], first["kernel"]) == ("x", "cuda input")
    assert (last["name"], last["kernel"]) == ("y", "cuda output")
    assert [node["operator"] for node in product["fused"]] == ["Relu"]


def test_merged_products_are_listed_under_the_first(tool):
    siblings = model("""(float[1, 2] x) => (float[1, 2] y) <float[2, 2] w = {1, 2, 3, 4}> {
        q = MatMul(x, w)  k = MatMul(x, w)  v = MatMul(x, w)  qk = Mul(q, k)  y = Add(qk, v) }""")
    first = tool.findings(siblings, "--layers")["layers"][0]
    assert [first["name"], *(node["name"] for node in first["fused"])] == ["q", "k", "v"]


@pytest.mark.parametrize(
    ("op_type", "shapes", "attributes", "multiply_adds"),
    [
        ("Conv", [(2, 6, 9, 9), (4, 3, 3, 3)], {"group": 2}, 2 * 4 * 7 * 7 * 27),
        ("ConvTranspose", [(1, 6, 5, 5), (6, 4, 2, 2)], {"strides": [2, 2]}, 6 * 25 * 16),
        ("MatMul", [(2, 3, 5), (5, 7)], {}, 2 * 3 * 5 * 7),
        ("LSTM", [(5, 2, 3), (1, 16, 3), (1, 16, 4)], {"hidden_size": 4}, 5 * 2 * 16 * (3 + 4)),
        ("ConvInteger", [(1, 3, 5, 5), (4, 3, 3, 3)], {}, 4 * 9 * 27),
        ("MatMulInteger", [(3, 5), (5, 7)], {}, 3 * 5 * 7),
    ],
)
def test_arithmetic_is_that_of_the_formula(tool, op_type, shapes, attributes, multiply_adds):
    dtype = np.uint8 if "Integer" in op_type else np.float32
    proto, _ = single_node(op_type, [np.ones(shape, dtype) for shape in shapes], **attributes)
    assert tool.findings(proto.SerializeToString())["plan"]["operations"] == 2 * multiply_adds


def test_fusion_does_not_change_the_arithmetic(tool):
    proto = onnx.load_from_string(
        model(
            "(float[1, 8, 160, 160] x) => (float[] y) { a = Conv(x, v)  y = Conv<group = 8>(a, w) }"
        )
    )
    for name, shape in {"v": (8, 8, 1, 1), "w": (8, 1, 3, 3)}.items():
        proto.graph.initializer.append(onnx.numpy_helper.from_array(Random().floats(*shape), name))
    [chain] = working_layers(tool.findings(proto.SerializeToString(), "--layers"))
    assert chain["operations"] == 2 * (8 * 160**2 * 8 + 8 * 158**2 * 9)

    attention = model("""(float[2, 5, 4] q, float[2, 4, 6] k, float[2, 6, 3] v) => (float[] y)
        { scores = MatMul(q, k)  shares = Softmax(scores)  y = MatMul(shares, v) }""")
    [fused] = working_layers(tool.findings(attention, "--layers"))
    assert fused["operations"] == 2 * 5 * 6 * (2 * 4 + 5 + 2 * 3)


def test_the_arenas_use_is_what_its_blocks_cover(tool):
    findings = tool.findings(BLOCK, "--layers")
    assert max(findings["arena"]["bytes_in_use"]) >= 2 * 4 * 4 * 4
    for step, used in enumerate(findings["arena"]["bytes_in_use"]):
        covered = np.zeros(findings["plan"]["arena_bytes"], bool)
        for block in findings["arena"]["blocks"]:
            if block["first_step"] <= step <= block["last_step"]:
                covered[block["offset"] : block["offset"] + block["bytes"]] = True
        assert covered.sum() == used


def test_the_trace_has_a_slice_for_each_step_in_order(tool, tmp_path):
    layers = tool.findings(BLOCK, "--trace=trace.json")["layers"]
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    slices = [event for event in events if event["ph"] == "X"]
    assert [event["name"] for event in slices] == [layer["name"] for layer in layers]
    # With one timed run, its times are the medians.
    assert [event["dur"] for event in slices] == pytest.approx(
        [1000 * x["ms"] for x in layers], abs=0.01
    )
    edges = [time for event in slices for time in (event["ts"], event["ts"] + event["dur"])]
    assert edges == sorted(edges)


def test_megengines_profile_has_operation_counts(tool, tmp_path):
    tool.run(DENSE, "--profile=profile.json", "--dim=N=5")
    [step] = json.loads((tmp_path / "profile.json").read_text())["profiler"][
        "opr_footprint"
    ].values()
    assert step["computation"] == 2 * 5 * 3 * 2


def test_the_report_holds_the_findings_and_needs_no_other_file(tool, tmp_path):
    findings = tool.findings(BLOCK, "--report=report.html")
    page = Page(tmp_path / "report.html")
    assert page.findings == findings
    assert not [tag for tag, attributes in page.tags if {"src", "href"} & attributes.keys()]
    assert not re.search(r"innerHTML|@\w+\.\w+@", (tmp_path / "report.html").read_text())


def test_names_stay_text_and_never_become_paths(tool, tmp_path):
    proto = onnx.load_from_string(model("(float[2] x) => (float[2] y) { y = Log(x) }"))
    proto.graph.node[0].name = proto.graph.node[0].output[0] = proto.graph.output[0].name = HOSTILE
    file = proto.SerializeToString().replace(b"alert", b"aler\xff")
    name = HOSTILE.replace("alert", "aler\ufffd")
    files = "--report=out/report --trace=out/trace --profile=out/profile --save_outputs=out/a"
    dumps = "--bin_io_dump=out/b --bin_out_dump=out/c --warmup_iter=0"
    (tmp_path / "out").mkdir()
    findings = tool.findings(file, *files.split(), *dumps.split())

    assert findings["layers"][0]["name"] == findings["model"]["outputs"][0]["name"] == name
    assert name in [
        x["name"] for x in json.loads((tmp_path / "out/trace").read_text())["traceEvents"]
    ]
    page = Page(tmp_path / "out/report")
    assert page.findings == findings
    tool.run(DENSE, "--report=plain")
    assert page.tags == Page(tmp_path / "plain").tags
    written = {str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*") if path.is_file()}
    assert {re.sub(r"[0-9a-f]{6}$", "ID", path) for path in written} == {
        *("model", "plain", "out/report", "out/trace", "out/profile"),
        *("out/a/output_0.npy", "out/b/ID", "out/c/run0-var0"),
    }
    result = tool.run(file, "--model_info", "--layers", "--verify", "--input=-1,1", status=2)
    assert "\\x1b[2J\\x0a" in result.stdout
    assert "\x1b" not in result.stdout + result.stderr


@pytest.mark.usefixtures("chromium")
@pytest.mark.parametrize("rows", [5, 0], ids=["one step", "no steps"])
def test_a_browser_draws_the_report(tool, tmp_path, rows):
    proto = onnx.load_from_string(DENSE)
    proto.graph.node[0].name = HOSTILE
    tool.run(proto.SerializeToString(), f"--dim=N={rows}", "--verify", "--report=report.html")
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    headless = ["--headless", "--no-sandbox", "--disable-gpu", f"--user-data-dir={tmp_path}/user"]
    # A sanitizer that is preloaded for our library would hang it.
    command = [
        "env",
        "-u",
        "LD_PRELOAD",
        "chromium",
        *offline,
        *headless,
        "--dump-dom",
        (tmp_path / "report.html").as_uri(),
    ]
    (tmp_path / "drawn").write_bytes(subprocess.run(command, capture_output=True).stdout)
    page = Page(tmp_path / "drawn")
    tags = [tag for tag, _ in page.tags]
    # The script's last act is to count the layers.
    assert any(text.startswith("1 step, " if rows else "0 steps, ") for text in page.texts)
    assert (tags.count("circle"), HOSTILE in page.texts) == ((1, True) if rows else (0, False))
    assert "img" not in tags
