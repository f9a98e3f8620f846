"""Writes down up to 30 seconds of English speech with Whisper-tiny.

    pip install huggingface_hub transformers
    python transcribe.py speech.wav

The file has one channel of 16 bits at 16 kHz. The first run downloads the model (150 MB) from
huggingface.co.
"""

import argparse
import wave

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from transformers import WhisperProcessor

import wrenlite

REPOSITORY = "Xenova/whisper-tiny"
RATE = 16000
SECONDS = 30
MAX_TOKENS = 440
PROMPT = ["<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"]


class Transcriber:
    def __init__(self, threads: int = 2) -> None:
        self.processor = WhisperProcessor.from_pretrained("openai/whisper-tiny")
        self.encoder, self.decoder = (
            wrenlite.load(hf_hub_download(REPOSITORY, f"onnx/{name}.onnx"), threads=threads)
            for name in ["encoder_model", "decoder_model_merged"]
        )
        caches = [port for port in self.decoder.inputs if port.name.startswith("past_key_values")]
        self.empty = {port.name: np.zeros((1, 6, 0, 64), np.float32) for port in caches}
        self.presents = {name: name.replace("past_key_values", "present") for name in self.empty}
        # The text's keys and values grow with each token. The sound's stay as they are.
        ties = {name: present for name, present in self.presents.items() if ".decoder." in name}
        self.stream = self.decoder.stream(ties, {name: self.empty[name] for name in ties})

    def transcribe(self, samples: NDArray[np.float32]) -> str:
        mel = self.processor(samples, sampling_rate=RATE, return_tensors="np").input_features
        # Naming the outputs spares computing the attention weights, which the files also give.
        (encoded,) = self.encoder.run(
            {"input_features": mel}, outputs=["last_hidden_state"]
        ).values()
        sound = {name: self.presents[name] for name in self.empty if ".encoder." in name}
        tokens = self.processor.tokenizer.convert_tokens_to_ids(PROMPT)

        self.stream.reset()
        inputs = {name: self.empty[name] for name in sound} | {"encoder_hidden_states": encoded}
        first = {"input_ids": [tokens], "use_cache_branch": [False]}
        outputs = self.stream.run(inputs | first, outputs=["logits", *sound.values()])
        inputs |= {name: outputs[present] for name, present in sound.items()}
        while len(tokens) < MAX_TOKENS and tokens[-1] != self.processor.tokenizer.eos_token_id:
            tokens.append(int(outputs["logits"][0, -1].argmax()))
            step = {"input_ids": [tokens[-1:]], "use_cache_branch": [True]}
            outputs = self.stream.run(inputs | step, outputs=["logits"])
        return str(self.processor.tokenizer.decode(tokens, skip_special_tokens=True)).strip()


def main() -> None:
    parser = argparse.ArgumentParser(description="Writes down English speech.")
    parser.add_argument("file")
    with wave.open(parser.parse_args().file) as sound:
        if (sound.getnchannels(), sound.getsampwidth(), sound.getframerate()) != (1, 2, RATE):
            parser.error("the file must have one channel of 16 bits at 16 kHz")
        if sound.getnframes() > SECONDS * RATE:
            parser.error(f"the file is longer than {SECONDS} seconds")
        samples = np.frombuffer(sound.readframes(sound.getnframes()), "<i2")
    print(Transcriber().transcribe(samples / np.float32(32768)))


if __name__ == "__main__":
    main()
