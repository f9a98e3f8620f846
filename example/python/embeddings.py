"""Ranks texts by their likeness to a query, with the sentence embeddings of MiniLM.

    pip install huggingface_hub "tokenizers>=1"
    python embeddings.py "How do I bake bread?" "Knead the dough" "The bus is late"

The first run downloads the model (90 MB) from huggingface.co.
"""

import argparse
from collections.abc import Sequence

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Padding, Tokenizer, Truncation

import wrenlite

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
# The length that the model's authors cut texts to.
MAX_TOKENS = 256


class Embedder:
    def __init__(self, threads: int = 2) -> None:
        self.network = wrenlite.load(
            hf_hub_download(REPOSITORY, "onnx/model.onnx"), threads=threads
        )
        self.tokenizer = Tokenizer.from_pretrained(REPOSITORY).compile()

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A vector of length 1 for each text, so that dot products are cosines."""
        batch = self.tokenizer.encode_batch(
            list(texts), padding=Padding(), truncation=Truncation(max_length=MAX_TOKENS)
        )
        mask = np.array([text.attention_mask for text in batch], np.int64)
        outputs = self.network.run(
            {
                "input_ids": [text.ids for text in batch],
                "attention_mask": mask,
                "token_type_ids": np.zeros_like(mask),
            }
        )
        vectors: NDArray[np.float32] = outputs["last_hidden_state"].sum(
            1, where=mask[..., None] > 0
        )
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors


def main() -> None:
    parser = argparse.ArgumentParser(description="Ranks texts by their likeness to a query.")
    parser.add_argument("query")
    parser.add_argument("texts", nargs="+")
    arguments = parser.parse_args()

    vectors = Embedder().embed([arguments.query, *arguments.texts])
    likeness = vectors[1:] @ vectors[0]
    for index in np.argsort(-likeness):
        print(f"{likeness[index]:.4f} {arguments.texts[index]}")


if __name__ == "__main__":
    main()
