"""Work whose shapes change on every call, written once for all runtimes."""

import itertools
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from hub import exports, language_models
from huggingface_hub import hf_hub_download

STREAM = "Wrenlite stream"
GENAI = "onnxruntime-genai"
PEERS = ("ONNX Runtime", "OpenVINO")
# More than a network keeps plans for.
LENGTHS_IN_TURN = 20
FAULTS = Path(__file__).parents[3] / "shared/faults/slow"


def open_session(engine, path, threads, outputs=None):
    """Returns a function from a dict of inputs to a list of outputs."""
    if engine == "OpenVINO":
        sys.modules["openvino_telemetry"] = None  # its importer then falls back on a silent stub
        import openvino

        settings = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": threads}
        compiled = openvino.Core().compile_model(path, "CPU", settings)
        request = compiled.create_infer_request()

        def run(feed):
            results = request.infer(feed, share_inputs=True)
            return [results[name] for name in outputs] if outputs else list(results.values())

        return run
    runtime = __import__("onnxruntime" if engine == "ONNX Runtime" else "wrenlite")
    options = runtime.SessionOptions()
    options.intra_op_num_threads = threads
    session = runtime.InferenceSession(str(path), options)
    return lambda feed: session.run(outputs, feed)


@dataclass(frozen=True)
class Calls:
    """Runs a model on each of some inputs."""

    path: Path
    feeds: list[dict[str, np.ndarray]]
    engines = ("Wrenlite", *PEERS)
    tolerance: float = 1e-3

    def start(self, engine, threads):
        run = open_session(engine, self.path, threads)
        return lambda: [run(feed)[0] for feed in self.feeds]


def minilm(file, tolerance):
    random = np.random.default_rng(0)
    texts = [random.integers(1000, 20000, (1, n)) for n in random.permutation(range(5, 25))]
    feeds = [
        {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": ids * 0}
        for ids in texts
    ]
    return Calls(hf_hub_download("Xenova/all-MiniLM-L6-v2", f"onnx/{file}.onnx"), feeds, tolerance)


def piper():
    random = np.random.default_rng(0)
    without_noise = np.array([0, 1, 0], np.float32)
    feeds = [
        {
            "input": random.integers(14, 38, (1, n)),
            "input_lengths": np.array([n]),
            "scales": without_noise,
        }
        for n in range(15, 50, 3)
    ]
    voice = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    return Calls(hf_hub_download("rhasspy/piper-voices", voice), feeds, 1e-2)


def fault(name):
    import onnx

    path = FAULTS / name / "model.onnx"
    names = [port.name for port in onnx.load(path).graph.input]
    feeds = [
        {
            name: onnx.numpy_helper.to_array(onnx.load_tensor(data / f"input_{i}.pb"))
            for i, name in enumerate(names)
        }
        for data in sorted(path.parent.glob("test_data_set_*"))
    ]
    return Calls(path, feeds)


def detections_that_never_repeat():
    """That fault's model, on more sets of scores than any cache of plans holds."""
    given, random = fault("replanning_on_data"), np.random.default_rng(0)
    scores = np.concatenate([feed["scores"].ravel() for feed in given.feeds])
    first = given.feeds[0]
    feeds = [first | {"scores": random.choice(scores, first["scores"].shape)} for _ in range(300)]
    return Calls(given.path, feeds)


class Decoder:
    """A language model with its cache, which is fed back unless it is a stream's."""

    def __init__(self, engine, model, threads):
        self.model, self.stream = model, None
        if engine == STREAM:
            import wrenlite

            network = wrenlite.load(model.path, threads=threads)
            presents = [port.name for port in network.outputs[1:]]
            self.stream = network.stream(
                dict(zip(model.caches, presents, strict=True)), model.caches
            )
        else:
            self.run = open_session(engine, model.path, threads)
        self.reset()

    def reset(self):
        self.known, self.caches = 0, self.model.caches
        if self.stream:
            self.stream.reset()

    def append(self, tokens):
        positions = np.arange(self.known, self.known + len(tokens))[None]
        self.known += len(tokens)
        values = [tokens[None], np.ones((1, self.known), np.int64), positions]
        feed = dict(zip(self.model.inputs, values, strict=False))
        if self.stream:
            return next(iter(self.stream.run(feed).values()))[0, -1].copy()
        logits, *presents = self.run(feed | self.caches)
        self.caches = dict(zip(self.caches, presents, strict=True))
        return logits[0, -1].copy()


class GenaiDecoder:
    def __init__(self, _engine, model, threads):
        import onnxruntime_genai as genai

        config = genai.Config(str(model.path.parent))
        options = f'{{"session_options": {{"intra_op_num_threads": {threads}}}}}'
        config.overlay(f'{{"model": {{"decoder": {options}}}}}')
        self.model = genai.Model(config)
        parameters = genai.GeneratorParams(self.model)
        parameters.set_search_options(max_length=2048)
        self.generator, self.known = genai.Generator(self.model, parameters), 0

    def reset(self):
        self.generator.rewind_to(0)
        self.known = 0

    def append(self, tokens):
        self.known += len(tokens)
        self.generator.append_tokens(tokens.astype(np.int32))
        return self.generator.get_logits().ravel()


@dataclass(frozen=True)
class LanguageModel:
    path: Path
    # The names of the tokens, the mask and any positions.
    inputs: tuple[str, ...]
    caches: dict[str, np.ndarray]
    engines: tuple[str, ...] = ("Wrenlite", STREAM, *PEERS)
    tolerance: float = 1e-3


def exported(name, prepare, layers, cache):
    caches = {f"past{i}": np.zeros(cache, np.float32) for i in range(2 * layers)}
    return LanguageModel(
        exports.export(name, "torchscript", prepare), ("tokens", "mask", "positions"), caches
    )


def int4(folder):
    engines = ("Wrenlite", STREAM, "ONNX Runtime", GENAI)
    caches = language_models.empty_caches(folder)
    # Both round their activations to int8, but not in quite the same way.
    return LanguageModel(
        folder / "model.onnx", ("input_ids", "attention_mask"), caches, engines, 0.2
    )


@dataclass(frozen=True)
class Generation:
    """Either a prompt of about this length, or one token after it."""

    model: LanguageModel
    length: int
    is_prompt: bool

    def __getattr__(self, name):
        if name in ("engines", "tolerance"):
            return getattr(self.model, name)
        raise AttributeError(name)

    def start(self, engine, threads):
        decoder = (GenaiDecoder if engine == GENAI else Decoder)(engine, self.model, threads)
        text = np.random.default_rng(0).integers(100, 7000, 2 * self.length + 100)
        lengths = itertools.cycle(range(self.length, self.length - 10, -1))

        def prompt():
            decoder.reset()
            return [decoder.append(text[: next(lengths)])]

        def token():
            # Seldom enough for a low percentile not to see it.
            if not self.length <= decoder.known < self.length + 3 * LENGTHS_IN_TURN:
                decoder.reset()
                decoder.append(text[: self.length])
            return [decoder.append(text[decoder.known :][:1])]

        return prompt if self.is_prompt else token


@dataclass(frozen=True)
class Whisper:
    """The encoder, the prompt and 40 tokens."""

    encoder: Path
    decoder: Path
    engines = ("Wrenlite", *PEERS)
    tolerance = 1e-3

    def start(self, engine, threads):
        mel = np.random.default_rng(0).standard_normal((1, 80, 3000), np.float32) * 0.3
        parts = itertools.product(range(4), ["decoder", "encoder"], ["key", "value"])
        caches = [f"past_key_values.{layer}.{side}.{kind}" for layer, side, kind in parts]
        presents = [name.replace("past_key_values", "present") for name in caches]
        encode = open_session(engine, self.encoder, threads, ["last_hidden_state"])
        decode = open_session(engine, self.decoder, threads, ["logits", *presents])

        def transcribe():
            feed = dict.fromkeys(caches, np.zeros((1, 6, 0, 64), np.float32))
            feed["encoder_hidden_states"] = encode({"input_features": mel})[0]
            tokens = [50258, 50259, 50359, 50363]
            for step in range(41):
                feed |= {"input_ids": np.array([tokens]), "use_cache_branch": np.array([step > 0])}
                logits, *parts = decode(feed)
                pairs = zip(caches, parts, strict=True)
                feed |= {name: x for name, x in pairs if step == 0 or ".decoder." in name}
                tokens = [1000 + step]
            return [logits]

        return transcribe


def whisper():
    files = ["onnx/encoder_model.onnx", "onnx/decoder_model_merged.onnx"]
    return Whisper(*(hf_hub_download("Xenova/whisper-tiny", file) for file in files))


def generations(name, make, lengths):
    return {
        f"{name}-{kind}-{length}": lambda n=length, kind=kind: Generation(
            make(), n, kind == "prompt"
        )
        for kind in ["token", "prompt"]
        for length in lengths
    }


def llama():
    layers, cache = language_models.LLAMA_LAYERS, language_models.LLAMA_CACHE
    return exported("llama-seeded", language_models.seeded_llama, layers, cache)


def distilgpt2():
    return exported("distilgpt2", exports.gpt2, exports.GPT2_LAYERS, (1, 12, 0, 64))


WORKLOADS: dict[str, Callable] = {
    "minilm": lambda: minilm("model", 1e-3),
    "minilm-int8": lambda: minilm("model_quantized", 0.2),
    **generations("llama", llama, [64, 1000]),
    **generations("distilgpt2", distilgpt2, [64, 900]),
    **generations("smollm", lambda: int4(language_models.smollm()), [256]),
    **generations("qwen3", lambda: int4(language_models.seeded_qwen()), [256]),
    "whisper": whisper,
    "piper": piper,
    **{
        name: lambda name=name: fault(name)
        for name in ["list_in_loop", "replanning_on_data", "loop_carried_weights"]
        if FAULTS.exists()
    },
    **({"replanning_on_new_data": detections_that_never_repeat} if FAULTS.exists() else {}),
}
