"""Unmodified binaries give the same answers on our library as on the real one."""

import json
import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
from hub import language_models
from support import onnxruntime_clients as clients


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    return clients.copy_packages(tmp_path_factory.mktemp("packages"))


def on_both(packages, work, *arguments):
    """What `work` gives on our library, and on the real one."""
    for place in [packages, None]:
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as process:
            yield process.submit(work, place, *arguments).result()


def speak_and_detect(packages, voice):
    sherpa = clients.import_client("sherpa_onnx", packages)
    speak = clients.speaker(sherpa, voice)
    speech = speak(clients.SENTENCE)
    return (
        speech,
        speak(clients.SENTENCE[:9]),
        clients.voice_detector(sherpa)(clients.between_silences(speech)),
    )


def test_sherpa_onnx_speaks_a_piper_voice_and_detects_it(packages, shared, tmp_path):
    ours, real = on_both(packages, speak_and_detect, clients.write_piper_voice(tmp_path))
    for speech, expected in zip(ours[:2], real[:2], strict=True):
        assert np.abs(expected).max() > 0.1
        np.testing.assert_allclose(speech, expected, rtol=0, atol=1e-3 * np.abs(expected).max())
    np.testing.assert_array_equal(ours[2], real[2])
    starts = np.array([2 * clients.RATE, 4 * clients.RATE + len(ours[0])])
    np.testing.assert_allclose(ours[2][:, 0], starts, atol=clients.RATE / 2)


def chat(packages, folder, questions):
    genai = clients.import_client("onnxruntime_genai", packages)
    model = genai.Model(str(folder))
    tokenizer, parameters = genai.Tokenizer(model), genai.GeneratorParams(model)
    generator, answers = genai.Generator(model, parameters), []
    for question in questions:
        turn = json.dumps([{"role": "user", "content": question}])
        generator.append_tokens(tokenizer.encode(tokenizer.apply_chat_template(turn)))
        start = len(generator.get_sequence(0))
        for _ in range(60):
            generator.generate_next_token()
            if generator.is_done():
                break
        answers.append(tokenizer.decode(generator.get_sequence(0)[start:]))
    return answers


def test_genai_chats_with_smollm(packages):
    """The second turn is appended to the cache of the first. int8 sums differ, so the words may."""
    questions = ["What is the capital of France?", "And the capital of Italy?"]
    for answers in on_both(packages, chat, language_models.smollm(), questions):
        assert "Paris" in answers[0]
        assert "Rome" in answers[1]
