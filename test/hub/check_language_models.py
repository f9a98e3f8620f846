"""Decoders and the examples that use them. Only build_scripts/test.sh hub runs these."""

import json
import os
import subprocess
import sys
import wave
from pathlib import Path
from pydoc_data.topics import topics

import numpy as np
import onnxruntime
import pytest
from hub import exports, language_models
from huggingface_hub import hf_hub_download
from support.abi import ROOT
from transformers import AutoTokenizer

import wrenlite


def example(name, *arguments, given=""):
    command = [sys.executable, ROOT / f"example/python/{name}.py", *arguments]
    environment = os.environ | {"PYTHONPATH": str(ROOT / "lite-c/bindings/python")}
    return subprocess.check_output(command, text=True, input=given, env=environment)


def logits_in_pieces(run, tokens):
    """A prompt, then single tokens, and then the rest, as a chat goes."""
    ends = [100, *range(101, 140), len(tokens)]
    pieces = zip([0, *ends], ends, strict=False)
    return np.concatenate(
        [run(np.array([tokens[a:b]]), np.ones((1, b), np.int64))[0] for a, b in pieces]
    )


def both_logits(folder, tokens):
    caches = language_models.empty_caches(folder)
    presents = [name.replace("past_key_values", "present") for name in caches]
    stream = wrenlite.load(folder / "model.onnx").stream(
        dict(zip(caches, presents, strict=True)), caches
    )
    session = onnxruntime.InferenceSession(folder / "model.onnx")

    def ours(ids, mask):
        return stream.run({"input_ids": ids, "attention_mask": mask})["logits"]

    def theirs(ids, mask):
        feed = {"input_ids": ids, "attention_mask": mask} | caches
        logits, *parts = session.run(["logits", *presents], feed)
        caches.update(zip(caches, parts, strict=True))
        return logits

    return logits_in_pieces(ours, tokens), logits_in_pieces(theirs, tokens)


def test_smollm_has_the_perplexity_that_it_has_in_onnx_runtime():
    """The text is from Python's language reference."""
    folder = language_models.smollm()
    text = " ".join((topics["execmodel"] + topics["objects"]).split())
    tokens = AutoTokenizer.from_pretrained(folder).encode(text)[:2000]

    def perplexity(logits):
        rows = logits[:-1].astype(np.float64)
        return np.exp(np.mean(np.log(np.exp(rows).sum(1)) - rows[np.arange(len(rows)), tokens[1:]]))

    ours, theirs = map(perplexity, both_logits(folder, tokens))
    print(f"perplexity over {len(tokens)} tokens: {ours:.3f}, against {theirs:.3f}")
    assert theirs < 100
    assert ours == pytest.approx(theirs, rel=0.01)


def test_another_architecture_from_the_builder():
    """Each runtime rounds its activations to int8, and the errors of the two are independent."""
    tokens = np.random.default_rng(0).integers(0, 40000, 160).tolist()
    ours, theirs = both_logits(language_models.seeded_qwen(), tokens)
    assert np.linalg.norm(ours - theirs) < 0.05 * np.linalg.norm(theirs)


@pytest.mark.parametrize("exporter", exports.EXPORTERS)
def test_a_float_decoder_with_grouped_heads(exporter):
    path = exports.export("llama-seeded", exporter, language_models.seeded_llama)
    network, session = wrenlite.load(path), onnxruntime.InferenceSession(path)
    empty = np.zeros(language_models.LLAMA_CACHE, np.float32)
    caches = {port.name: empty for port in network.inputs[3:]}
    presents = [port.name for port in network.outputs[1:]]
    stream, known = network.stream(dict(zip(caches, presents, strict=True)), caches), 0
    for count in [70, *[1] * 12, 5, 1]:
        positions = np.arange(known, known + count)[None]
        known += count
        feed = {
            "tokens": positions * 7,
            "positions": positions,
            "mask": np.ones((1, known), np.int64),
        }
        expected, *parts = session.run(None, feed | caches)
        for runner, given in [(stream, feed), (network, feed | caches)]:
            np.testing.assert_allclose(next(iter(runner.run(given).values())), expected, atol=1e-4)
        caches = dict(zip(caches, parts, strict=True))


def test_the_chat_example_answers_and_remembers():
    questions = "What is the capital of France?\nWhich river flows through that city?\n"
    answers = example("chat", language_models.smollm(), given=questions)
    print(answers)
    assert "Paris" in answers.splitlines()[0]
    assert "Seine" in answers


def test_the_transcription_example_writes_down_what_piper_says(tmp_path):
    voice = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    settings = json.loads(
        Path(hf_hub_download("rhasspy/piper-voices", f"{voice}.json")).read_text()
    )
    phonemes = "ðə wˈɛðɚ ɪz vˈɛɹi nˈaɪs tədˈeɪ."  # noqa: RUF001
    ids = [settings["phoneme_id_map"][symbol][0] for symbol in f"^_{'_'.join(phonemes)}_$"]
    feed = {"input": [ids], "input_lengths": [len(ids)], "scales": np.float32([0, 1, 0])}
    speech = (
        onnxruntime.InferenceSession(hf_hub_download("rhasspy/piper-voices", voice))
        .run(None, feed)[0]
        .ravel()
    )
    times = np.arange(0, len(speech), settings["audio"]["sample_rate"] / 16000)
    with wave.open(str(tmp_path / "speech.wav"), "wb") as file:
        file.setparams((1, 2, 16000, 0, "NONE", ""))
        file.writeframes(
            (np.interp(times, np.arange(len(speech)), speech) * 30000).astype("<i2").tobytes()
        )
    assert (
        example("transcribe", tmp_path / "speech.wav").strip() == "The weather is very nice today."
    )
