"""example/python/embeddings.py, on the published model."""

import subprocess
import sys

import numpy as np
import onnxruntime
import pytest
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError
from support.abi import ROOT
from tokenizers import Tokenizer

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
QUERY = "How do I bake bread?"
# From the most alike to the least.
TEXTS = ["Knead the dough, let it rise, and put the loaf in the oven.", "Café au lait", "Bus 🚌"]


def test_texts_are_ranked_with_the_likeness_that_onnx_runtime_gives_one_at_a_time():
    try:
        session = onnxruntime.InferenceSession(hf_hub_download(REPOSITORY, "onnx/model.onnx"))
        tokenizer = Tokenizer.from_pretrained(REPOSITORY).compile()
    except (HfHubHTTPError, LocalEntryNotFoundError) as error:
        pytest.skip(f"{REPOSITORY} cannot be downloaded: {error}")

    def embed(text):
        ids = np.array([tokenizer.encode(text, padding=None).ids])
        feed = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        mean = session.run(None, feed)[0][0].mean(0)
        return mean / np.linalg.norm(mean)

    command = [sys.executable, ROOT / "example/python/embeddings.py", QUERY, *reversed(TEXTS)]
    lines = [
        line.split(" ", 1) for line in subprocess.check_output(command, text=True).splitlines()
    ]

    assert lines[0][1] == TEXTS[0]
    assert {text: float(likeness) for likeness, text in lines} == {
        text: pytest.approx(embed(QUERY) @ embed(text), abs=1e-4) for text in TEXTS
    }
