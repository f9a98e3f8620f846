"""example/web in a real browser, with and without cross-origin isolation."""

import re
import sys
import urllib.error
import urllib.request

import numpy as np
import pytest
from PIL import Image, ImageOps
from support import classifier
from support.abi import ROOT
from web.browser import open_browser, serving

LABELS = classifier.LABELS.read_text().splitlines()
SAMPLE = classifier.pictures(1)[0]


@pytest.fixture(scope="module")
def browser(chromium):
    with open_browser() as browser:
        yield browser


@pytest.fixture(scope="module", params=[True, False], ids=["isolated", "not isolated"])
def is_isolated(request):
    return request.param


@pytest.fixture(scope="module")
def address(is_isolated):
    flags = ["--port=0"] if is_isolated else ["--port=0", "--no-isolation"]
    with serving([sys.executable, ROOT / "example/web/serve.py", *flags], r"(http\S+)") as address:
        yield address


@pytest.fixture
def page(browser, address):
    browser.send("/url", url=address)
    browser.wait_until(lambda: browser.text("#answer") != "Loading…")
    yield browser
    assert browser.complaints() == []


def choose(page, path):
    page.evaluate("document.getElementById('answer').textContent = ''")
    page.choose_file("#file", path)
    page.wait_until(lambda: page.text("#answer") != "")


def assert_classes(page, picture, tolerance=1e-4):
    expected = classifier.probabilities(np.asarray(picture) / 255)
    best = np.argsort(-expected)[:5]
    assert (page.text("#problem"), page.text("#answer")) == ("", LABELS[best[0]])
    shown = page.evaluate("[...document.querySelectorAll('progress')].map((bar) => bar.value)")
    np.testing.assert_allclose(shown, expected[best], 0, tolerance)
    assert page.texts("li output")[0] == f"{shown[0]:.1%}"


def test_the_sample_is_classified_and_timed(page, is_isolated):
    assert_classes(page, SAMPLE)
    assert page.text("#answer") == "Ankle boot"
    assert float(page.text("#run-time").removesuffix(" ms")) > 0

    threads = min(page.evaluate("navigator.hardwareConcurrency"), 4) if is_isolated else 1
    assert page.text("#threads") == str(threads)
    assert page.evaluate("document.getElementById('isolation').hidden") == is_isolated
    fetched = " ".join(page.evaluate("performance.getEntriesByType('resource').map((e) => e.name)"))
    module = "wrenlite_threads" if threads > 1 else "wrenlite"
    assert re.findall(r"(\w+)\.wasm", fetched) == [module]


def test_a_chosen_picture_is_classified_and_its_name_stays_text(page, tmp_path):
    picture = classifier.pictures(4)[1]
    path = tmp_path / "<img src=x onerror=alert(1)> größe.png"
    picture.save(path)
    choose(page, path)
    assert_classes(page, picture)
    assert page.text("#name") == path.name
    assert page.texts("img") == []


def test_a_large_picture_on_white_is_what_the_model_expects(page, tmp_path):
    ImageOps.invert(SAMPLE).resize((560, 560), Image.Resampling.NEAREST).save(tmp_path / "a.png")
    choose(page, tmp_path / "a.png")
    assert_classes(page, SAMPLE, 0.05)


def test_a_file_that_is_no_picture_is_refused_and_the_page_goes_on(page, tmp_path):
    (tmp_path / "notes.png").write_text("no picture")
    choose(page, tmp_path / "notes.png")
    assert "could not be decoded" in page.text("#problem")
    assert page.texts("li") == []
    choose(page, classifier.FOLDER / "sample.png")
    assert_classes(page, SAMPLE)


def test_the_module_runs_in_a_worker(page, is_isolated):
    source = """const { load } = await import(location.origin + "/build/wasm/npm/index.js");
        const url = location.origin + "/example/classifier/fashion.onnx";
        const model = await load(url, { threads: 3 });
        const { probabilities } = model.run({ picture: new Float32Array(784).fill(0.5) });
        model.dispose();
        postMessage([model.threads, [...probabilities.data]]);"""
    script = """const [source, done] = arguments;
        const url = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
        new Worker(url, { type: "module" }).onmessage = (event) => done(event.data);"""
    threads, actual = page.send("/execute/async", script=script, args=[source])
    assert threads == (3 if is_isolated else 1)
    np.testing.assert_allclose(actual, classifier.probabilities(np.full(784, 0.5)), 1e-4, 1e-6)


def test_a_page_that_forbids_workers_gets_an_error_and_no_endless_load(page, is_isolated):
    script = """
        const policy = { httpEquiv: "Content-Security-Policy", content: "worker-src 'none'" };
        document.head.append(Object.assign(document.createElement("meta"), policy));
        import("/build/wasm/npm/index.js")
            .then(({ load }) => load("../classifier/fashion.onnx", { threads: 2 }))
            .then(() => "loaded", (error) => error.message).then(arguments[0]);"""
    outcome = page.send("/execute/async", script=script, args=[])
    assert outcome.endswith("so try {threads: 1}" if is_isolated else "loaded")
    assert bool(page.complaints()) == is_isolated


@pytest.mark.parametrize("path", ["/LICENSE", "/example/web/../../LICENSE", "/"])
def test_the_server_keeps_the_rest_of_the_checkout_to_itself(address, path):
    without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with pytest.raises(urllib.error.HTTPError, match="404"):
        without_proxy.open(address.removesuffix("/example/web/") + path)
