"""Inputs for the applications, and stand-ins for the weights that Hugging Face does not have."""

import io
import os
import subprocess
import wave
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

FOLDER = Path(os.environ["WRENLITE_CACHE"], "application-models")
SENTENCES = [
    "Knead the dough, and let it rise.",
    "The last bus leaves the harbour at ten, unless the ferry is late.",
    "Hey Jarvis, what is the weather?",
    "A wren sings far louder than its size suggests.",
    "Invoice 2048 is due.",
]
TEXTS = [" ".join(SENTENCES[(n + i) % 5] for i in range(1 + n % 4)) for n in range(32)]
LINES = ["The quick brown fox", "Invoice 2048, total 731.50", "jumps over the lazy dog"]


def speech():
    """Three sentences with pauses between them, at 16 kHz."""
    parts = []
    for sentence in SENTENCES[2::-1]:
        sound = subprocess.check_output(["espeak-ng", "--stdout", sentence])
        with wave.open(io.BytesIO(sound)) as file:
            rate, samples = file.getframerate(), np.frombuffer(file.readframes(-1), np.int16)
        times = np.arange(0, len(samples), rate / 16000)
        parts += [np.zeros(12000), np.interp(times, np.arange(len(samples)), samples) / 32768]
    sound = np.concatenate(parts)
    return (sound + np.random.default_rng(0).normal(0, 1e-3, len(sound))).astype(np.float32)


def page():
    image = Image.new("RGB", (760, 740), "white")
    for number, line in enumerate(LINES):
        font = ImageFont.load_default(32 + 8 * number)
        ImageDraw.Draw(image).text((40, 80 + 200 * number), line, "black", font)
    return image


def word(text):
    """As the bytes of a PNG file."""
    image, file = Image.new("RGB", (30 * len(text), 60), "white"), io.BytesIO()
    ImageDraw.Draw(image).text((8, 8), text, "black", ImageFont.load_default(40))
    image.save(file, "PNG")
    return file.getvalue()


def cached(name, make):
    path = FOLDER / name
    if not path.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(f".{os.getpid()}")
        unfinished.write_bytes(make())
        unfinished.rename(path)
    return path


def seeded_voices():
    def make():
        style, file = np.random.default_rng(2).normal(0, 0.1, (1, 1, 256)), io.BytesIO()
        np.savez(file, seeded=style.repeat(510, 0).astype(np.float32))
        return file.getvalue()

    return cached("seeded_voices.npz", make)


def seeded_u2net():
    from integrations.u2net import u2net

    return cached("seeded_u2net.onnx", lambda: u2net().SerializeToString())
