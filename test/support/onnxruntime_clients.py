"""Programs that were built for ONNX Runtime, with our library copied over the real one.

A process can load only one of the two, so each use needs a process of its own.
"""

import importlib
import importlib.util
import json
import shutil
import sys
from pathlib import Path

import numpy as np
import onnx
from huggingface_hub import hf_hub_download
from support.abi import BUILD, ROOT

OURS = BUILD / "lib/libonnxruntime.so"
PIPER_VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
SILERO = ROOT.parent / "shared/models/onnx/silero_vad/model.onnx"
# sherpa-onnx takes phonemes: "A small bird with a loud voice hides behind the house."
SENTENCE = "ɐ smˈɔːl bˈɜːd wɪð ɐ lˈaʊd vˈɔɪs hˈaɪdz bᵻhˌaɪnd ðə hˈaʊs."  # noqa: RUF001
RATE = 16000


def copy_packages(folder):
    """Into a folder for sys.path: copies of the packages that hold the library, with ours."""
    sherpa = Path(importlib.util.find_spec("sherpa_onnx").origin).parent
    for package in [sherpa, sherpa.with_suffix(".libs")]:
        shutil.copytree(package, folder / package.name)
    shutil.copy(OURS, folder / "sherpa_onnx/lib/libonnxruntime.so")
    # genai looks for the library in this package, but does not import it.
    (folder / "onnxruntime/capi").mkdir(parents=True)
    (folder / "onnxruntime/__init__.py").touch()
    shutil.copy(OURS, folder / "onnxruntime/capi/libonnxruntime.so.1.32.0")
    return folder


def import_client(name, packages):
    """On the real library if `packages` is None, and else on the copy of ours in there."""
    if packages is not None:
        sys.path.insert(0, str(packages))
        sys.modules.pop("onnxruntime", None)
    module = importlib.import_module(name)
    mapped = {line.split()[-1] for line in Path("/proc/self/maps").read_text().splitlines()}
    [library] = [Path(path) for path in mapped if "/libonnxruntime.so" in path]
    assert (library.read_bytes() == OURS.read_bytes()) == (packages is not None)
    return module


def write_piper_voice(folder):
    """sherpa-onnx wants the voice's settings as metadata, and its phonemes as a list."""
    model = onnx.load(hf_hub_download("rhasspy/piper-voices", PIPER_VOICE))
    config = json.loads(
        Path(hf_hub_download("rhasspy/piper-voices", PIPER_VOICE + ".json")).read_text()
    )
    settings = {"model_type": "vits", "comment": "piper", "language": "English", "has_espeak": 1}
    settings |= {"voice": config["espeak"]["voice"], "n_speakers": config["num_speakers"]}
    settings["sample_rate"] = config["audio"]["sample_rate"]
    onnx.helper.set_model_props(model, {key: str(value) for key, value in settings.items()})
    onnx.save(model, folder / "voice.onnx")
    tokens = (f"{phoneme} {ids[0]}\n" for phoneme, ids in config["phoneme_id_map"].items())
    (folder / "tokens.txt").write_text("".join(tokens))
    return folder


def speaker(sherpa, voice, threads=1):
    """Returns a function from phonemes to samples at RATE. Without noise, they are repeatable."""
    vits = sherpa.OfflineTtsVitsModelConfig(
        model=str(voice / "voice.onnx"),
        tokens=str(voice / "tokens.txt"),
        noise_scale=0,
        noise_scale_w=0,
    )
    model = sherpa.OfflineTtsModelConfig(vits=vits, num_threads=threads)
    tts = sherpa.OfflineTts(sherpa.OfflineTtsConfig(model=model))

    def speak(phonemes):
        config = sherpa.GenerationConfig()
        config.phoneme_codepoints = [[ord(phoneme) for phoneme in phonemes]]
        audio = tts.generate(phonemes, config)
        positions = np.arange(0, len(audio.samples), audio.sample_rate / RATE)
        return np.interp(positions, np.arange(len(audio.samples)), audio.samples).astype(np.float32)

    return speak


def voice_detector(sherpa, threads=1):
    """Returns a function from samples to the start and length of each stretch of speech."""
    config = sherpa.VadModelConfig(sample_rate=RATE, num_threads=threads)
    config.silero_vad.model = str(SILERO)
    detector = sherpa.VoiceActivityDetector(config, buffer_size_in_seconds=60)

    def detect(samples):
        detector.reset()
        for start in range(0, len(samples), config.silero_vad.window_size):
            detector.accept_waveform(samples[start : start + config.silero_vad.window_size])
        detector.flush()
        found = []
        while not detector.empty():
            found.append((detector.front.start, len(detector.front.samples)))
            detector.pop()
        return np.array(found)

    return detect


def between_silences(speech):
    """The speech twice, with two seconds of silence before, between and after."""
    silence = np.zeros(2 * RATE, np.float32)
    return np.concatenate([silence, speech, silence, speech, silence])
