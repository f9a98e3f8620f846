"""Applications of ONNX Runtime, used as their manuals show. Nothing here knows of Wrenlite.

Each function sets one up, and returns its job. As a program, this serves the one that is named to a
Program (programs.py): it names its runtime, and then does the job for each byte that it reads.
"""

import os
import pickle
import sys
import sysconfig
import time
from pathlib import Path

import numpy as np
from integrations import samples

MINILM = "Xenova/all-MiniLM-L6-v2"
KOKORO = "onnx-community/Kokoro-82M-v1.0-ONNX"
PIPER_VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"


def magika():
    from magika import Magika

    library = Path(sysconfig.get_path("stdlib"))
    paths = [*sorted(library.glob("[a-c]*.py"))[:20], library / "LICENSE.txt", Path(sys.executable)]
    identifier = Magika()

    def job():
        results = identifier.identify_paths([path.resolve() for path in paths])
        labels = [str(each.output.label) for each in results]
        return {"labels": labels, "scores": np.array([each.score for each in results])}

    return job


def fastembed():
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    source = ModelSource(hf=MINILM)
    TextEmbedding.add_custom_model(MINILM, PoolingType.MEAN, True, source, 384)
    embedder = TextEmbedding(MINILM, specific_model_path=minilm_folder())

    def job():
        queries = [next(iter(embedder.query_embed(text))) for text in samples.TEXTS[:8]]
        return {"embeddings": np.array([*embedder.embed(samples.TEXTS), *queries])}

    return job


def sentence_transformers():
    from sentence_transformers import SentenceTransformer

    options = {"file_name": "onnx/model.onnx", "provider": "CPUExecutionProvider"}
    model = SentenceTransformer(minilm_folder(), backend="onnx", model_kwargs=options)
    bound = SentenceTransformer(
        minilm_folder(), backend="onnx", model_kwargs=options | {"use_io_binding": True}
    )
    return lambda: {
        "embeddings": np.vstack([model.encode(samples.TEXTS), bound.encode(samples.TEXTS[:8])])
    }


def minilm_folder():
    from huggingface_hub import hf_hub_download

    names = ["onnx/model.onnx", "tokenizer.json", "tokenizer_config.json"]
    paths = [
        hf_hub_download(MINILM, name) for name in [*names, "special_tokens_map.json", "config.json"]
    ]
    return os.path.dirname(paths[-1])


def rembg():
    os.environ["U2NET_HOME"] = str(samples.FOLDER)
    from rembg import new_session, remove
    from skimage import data

    session = new_session("u2net_custom", model_path=str(samples.seeded_u2net()))
    return lambda: {"mask": remove(data.astronaut(), session=session, only_mask=True)}


def kokoro(file="model.onnx"):
    from huggingface_hub import hf_hub_download
    from kokoro_onnx import Kokoro

    speaker = Kokoro(hf_hub_download(KOKORO, f"onnx/{file}"), str(samples.seeded_voices()))
    return lambda: {"speech": speaker.create("The birch canoe slid.", "seeded", trim=False)[0]}


def kokoro_int8():
    return kokoro("model_quantized.onnx")


def piper():
    from huggingface_hub import hf_hub_download
    from piper import PiperVoice, SynthesisConfig

    paths = [hf_hub_download("rhasspy/piper-voices", PIPER_VOICE + end) for end in ("", ".json")]
    voice, without_noise = PiperVoice.load(*paths), SynthesisConfig(noise_scale=0, noise_w_scale=0)

    def job():
        chunks = voice.synthesize(" ".join(samples.SENTENCES[:2]), without_noise)
        return {"samples": np.concatenate([chunk.audio_float_array for chunk in chunks])}

    return job


def silero_vad():
    import torch
    from silero_vad import get_speech_timestamps, load_silero_vad

    model, sound = load_silero_vad(onnx=True), torch.from_numpy(samples.speech())
    return lambda: {
        "spans": get_speech_timestamps(sound, model),
        "scores": model.audio_forward(sound, 16000).numpy(),
    }


def rapidocr():
    import rapidocr

    # The models in its package. With their paths given, it downloads nothing.
    folder = Path(rapidocr.__file__).parent / "models"
    tasks = ("Det", "Cls", "Rec")
    paths = {f"{t}.model_path": str(next(folder.glob(f"*_{t.lower()}_*"))) for t in tasks}
    reader, page = rapidocr.RapidOCR(params=paths), samples.page()
    pages = [page, page.rotate(184, expand=True, fillcolor="white")]

    def job():
        results = [reader(each) for each in pages]
        return {
            "texts": [each.txts for each in results],
            "boxes": [each.boxes.tolist() for each in results],
            "scores": np.concatenate([each.scores for each in results]),
        }

    return job


def skl2onnx():
    import onnxruntime
    from skl2onnx import convert_sklearn
    from skl2onnx.common.data_types import FloatTensorType, StringTensorType
    from sklearn import compose, ensemble, impute, pipeline, preprocessing

    random = np.random.default_rng(0)
    numbers, towns = (
        random.normal(size=(2000, 6)),
        random.choice(["Oslo", "Lima", "Pune"], (2000, 1)),
    )
    score = numbers[:, 0] * numbers[:, 1] + (towns[:, 0] == "Lima") + random.normal(size=2000) / 4
    labels = np.array(["low", "middle", "high"])[np.digitize(score, [0, 1])]
    numbers[random.random(numbers.shape) < 0.05] = np.nan
    columns = compose.make_column_transformer(
        (
            pipeline.make_pipeline(impute.SimpleImputer(), preprocessing.StandardScaler()),
            [*range(6)],
        ),
        (preprocessing.OneHotEncoder(handle_unknown="ignore"), [6]),
    )
    forest = ensemble.RandomForestClassifier(50, max_depth=8, random_state=0)
    fitted = pipeline.make_pipeline(columns, forest).fit(
        np.hstack([numbers.astype(object), towns]), labels
    )
    types = [("numbers", FloatTensorType([None, 6])), ("town", StringTensorType([None, 1]))]
    session = onnxruntime.InferenceSession(convert_sklearn(fitted, "", types).SerializeToString())
    towns[::9] = "Rome"
    feed = {"numbers": numbers.astype("f4"), "town": towns.astype(object)}
    rows = [{name: column[[row]] for name, column in feed.items()} for row in range(100)]

    def job():
        results = [session.run(None, each) for each in [feed, *rows]]
        maps = [row for _, batch in results for row in batch]
        return {
            "ports": [
                (p.name, p.type, p.shape) for p in session.get_inputs() + session.get_outputs()
            ],
            "labels": np.concatenate([labels for labels, _ in results]).tolist(),
            "keys": list(maps[0]),
            "scores": np.array([list(row.values()) for row in maps]),
        }

    return job


def ddddocr():
    from ddddocr import DdddOcr

    reader, finder = DdddOcr(show_ad=False), DdddOcr(det=True, show_ad=False)
    words = [samples.word(text) for text in ("wren42", "lite", "Ab3dE9")]
    return lambda: {
        "texts": [reader.classification(word) for word in words],
        "boxes": finder.detection(words[0]),
    }


def faster_whisper():
    from faster_whisper.vad import VadOptions, get_speech_timestamps

    sound, options = samples.speech(), VadOptions(min_silence_duration_ms=300)
    return lambda: {"spans": get_speech_timestamps(sound, options)}


def openwakeword():
    from openwakeword import Model

    # It starts from the features of random noise.
    np.random.seed(0)
    listener, sound = Model(), (samples.speech()[:64000] * 32767).astype(np.int16)
    return lambda: {"scores": np.array([[*each.values()] for each in listener.predict_clip(sound)])}


def rapid_layout():
    from rapid_layout import RapidLayout

    analyser, page = RapidLayout(conf_thresh=0.2), np.array(samples.page())

    def job():
        result = analyser(page)
        return {"labels": result.class_names, "scores": np.array(result.scores)}

    return job


def swift_f0():
    from swift_f0 import SwiftF0

    detector, sound = SwiftF0(), samples.speech()

    def job():
        result = detector.detect(sound, 16000)
        return {"scores": result.confidence, "pitch": result.pitch_hz[result.confidence > 0.9]}

    return job


def serve(name):
    # What an application prints must not mix with the answers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    job = globals()[name]()
    import onnxruntime

    pickle.dump(onnxruntime.InferenceSession.__module__.partition(".")[0], answers)
    answers.flush()
    while sys.stdin.buffer.read(1):
        start = time.perf_counter()
        result = job()
        pickle.dump((time.perf_counter() - start, result), answers)
        answers.flush()


if __name__ == "__main__":
    serve(sys.argv[1])
