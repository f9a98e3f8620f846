"""Decoders as real tools write them. Each is made once, and then cached."""

import json
import shutil
import subprocess
import sys

import numpy as np
from hub import exports

SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
LLAMA_LAYERS = 12
LLAMA_CACHE = (1, 4, 0, 64)


def built(name, source):
    """An int4 folder from onnxruntime-genai's builder. `source` gives the weights' options."""
    folder, partial = exports.FOLDER / name, exports.FOLDER / f"{name}.partial"
    if not folder.exists():
        shutil.rmtree(partial, ignore_errors=True)
        builder = [sys.executable, "-m", "onnxruntime_genai.models.builder", *source(partial)]
        options = ["-o", partial / "model", "-c", partial / "cache", "-p", "int4", "-e", "cpu"]
        command = [*builder, *options, "--extra_options", "hf_token=false"]
        subprocess.run(command, check=True, capture_output=True)
        (partial / "model").rename(folder)
        shutil.rmtree(partial, ignore_errors=True)
    return folder


def smollm():
    return built("smollm-int4", lambda _: ["-m", SMOLLM])


def seeded_qwen():
    """Unlike SmolLM2 it has wider heads, which it normalises, and an output layer of its own."""

    def save(folder):
        import torch
        import transformers

        torch.manual_seed(0)
        config = transformers.Qwen3Config(
            vocab_size=49152,
            hidden_size=768,
            intermediate_size=2560,
            num_hidden_layers=14,
            num_attention_heads=8,
            num_key_value_heads=4,
            head_dim=128,
            max_position_embeddings=4096,
            bos_token_id=1,
            eos_token_id=2,
        )
        transformers.Qwen3ForCausalLM(config).save_pretrained(folder / "weights")
        transformers.AutoTokenizer.from_pretrained(SMOLLM).save_pretrained(folder / "weights")
        return ["-i", folder / "weights"]

    return built("qwen3-seeded-int4", save)


def empty_caches(folder):
    decoder = json.loads((folder / "genai_config.json").read_text())["model"]["decoder"]
    empty = np.zeros((1, decoder["num_key_value_heads"], 0, decoder["head_size"]), np.float32)
    layers = range(decoder["num_hidden_layers"])
    return {f"past_key_values.{i}.{kind}": empty for kind in ["key", "value"] for i in layers}


def seeded_llama(torch, transformers):
    """For exports.export(): float32 in standard operators, with heads repeated for their groups."""
    torch.manual_seed(0)
    config = transformers.LlamaConfig(
        vocab_size=8000,
        hidden_size=512,
        intermediate_size=1408,
        num_hidden_layers=LLAMA_LAYERS,
        num_attention_heads=8,
        num_key_value_heads=LLAMA_CACHE[1],
        attn_implementation="eager",
    )
    network = transformers.LlamaForCausalLM(config)
    return exports.with_cache(torch, transformers, network, LLAMA_LAYERS, LLAMA_CACHE[1])
