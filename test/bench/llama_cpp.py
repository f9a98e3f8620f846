"""Times llama.cpp on SmolLM2 in its format Q4_0, and the memory that bounds a token.

Its programs must be on PATH, as from `micromamba install -c conda-forge 'llama.cpp=*=cpu*'`.
"""

import json
import subprocess
import timeit

import gguf
import numpy as np
import transformers
from hub import exports, language_models

LENGTH = 256
# Those of the builder's file, which a token reads once.
WEIGHT_BYTES = 84 << 20


def write_gguf(path):
    """Only for timing: it has no tokenizer, and its queries' and keys' rows are not reordered."""
    model = transformers.AutoModelForCausalLM.from_pretrained(language_models.SMOLLM).float()
    config, writer = model.config, gguf.GGUFWriter(path, "llama")
    writer.add_block_count(config.num_hidden_layers)
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_vocab_size(config.vocab_size)
    writer.add_tokenizer_model("no_vocab")
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for name, weights in model.named_parameters():
        writer.add_tensor(names.get_name(name, [".weight"]), weights.detach().numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def milliseconds(path, threads, *work):
    command = ["llama-bench", "-m", path, "-t", str(threads), "-r", "10", "-o", "json", *work]
    (result,) = json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))
    return min(result["samples_ns"]) / 1e6 / max(result["n_gen"], 1)


def main():
    path = exports.FOLDER / "smollm-q4_0.gguf"
    if not path.exists():
        write_gguf(floats := path.with_suffix(".float32"))
        subprocess.run(
            ["llama-quantize", "--pure", floats, path, "Q4_0"], check=True, capture_output=True
        )
        floats.unlink()
    for threads in [1, 2]:
        prompt = milliseconds(path, threads, "-p", str(LENGTH), "-n", "0")
        token = milliseconds(path, threads, "-p", "0", "-n", "20", "-d", str(LENGTH))
        print(f"{threads} threads: a prompt {prompt:.3g} ms, a token {token:.3g} ms")
    words = np.ones(WEIGHT_BYTES // 4, np.int32)
    seconds = min(timeit.repeat(words.max, number=1, repeat=100))
    print(f"One thread reads {WEIGHT_BYTES / seconds / 1e9:.0f} GB/s")


if __name__ == "__main__":
    main()
