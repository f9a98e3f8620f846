"""Chats with a language model from onnxruntime-genai's builder, whose KV cache stays in a stream.

    pip install onnxruntime-genai onnx-ir torch transformers
    python -m onnxruntime_genai.models.builder -m HuggingFaceTB/SmolLM2-135M-Instruct \\
        -o smollm -p int4 -e cpu --extra_options hf_token=false
    python chat.py smollm
"""

import argparse
import json
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from transformers import AutoTokenizer

import wrenlite

MAX_TOKENS = 200


class Chat:
    def __init__(self, folder: Path, threads: int = 2) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(folder)
        decoder = json.loads((folder / "genai_config.json").read_text())["model"]["decoder"]
        network = wrenlite.load(folder / decoder["filename"], threads=threads)
        caches = [port.name for port in network.inputs if port.name.startswith("past_key_values")]
        empty = np.zeros((1, decoder["num_key_value_heads"], 0, decoder["head_size"]), np.float32)
        self.stream = network.stream(
            {name: name.replace("past_key_values", "present") for name in caches},
            initial=dict.fromkeys(caches, empty),
        )
        self.messages: list[dict[str, str]] = []
        # The tokens that the cache holds.
        self.known: list[int] = []

    def answer(self, question: str) -> Iterator[str]:
        """Yields ever longer beginnings of the answer, taking the likeliest token each time."""
        self.messages.append({"role": "user", "content": question})
        prompt = self.tokenizer.apply_chat_template(
            self.messages, add_generation_prompt=True, return_dict=False
        )
        if prompt[: len(self.known)] != self.known:
            self.stream.reset()
            self.known = []
        new, text = prompt[len(self.known) :], ""
        for _ in range(MAX_TOKENS):
            mask = np.ones((1, len(self.known) + len(new)), np.int64)
            logits = self.stream.run({"input_ids": [new], "attention_mask": mask})["logits"]
            self.known += new
            new = [int(logits[0, -1].argmax())]
            if new == [self.tokenizer.eos_token_id]:
                break
            yield (text := self.tokenizer.decode(self.known[len(prompt) :] + new))
        self.messages.append({"role": "assistant", "content": text})


def main() -> None:
    parser = argparse.ArgumentParser(description="Answers each line of its input.")
    parser.add_argument("folder", type=Path, help="what the builder wrote")
    chat = Chat(parser.parse_args().folder)
    for line in sys.stdin:
        shown = ""
        for text in chat.answer(line.strip()):
            # A character can take several tokens.
            if not text.endswith("\ufffd"):
                print(text[len(shown) :], end="", flush=True)
                shown = text
        print()


if __name__ == "__main__":
    main()
