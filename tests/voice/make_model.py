"""Writes OpenAI's whisper-tiny.en in whisper.cpp's format to stdout, from its publisher's own copy."""

import json
import struct
import sys
from pathlib import Path
from typing import Any

import numpy
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

MODEL = "openai/whisper-tiny.en"
MAGIC = int.from_bytes(b"ggml")
# From Transformers' names for a tensor's parts to OpenAI's own.
PARTS = {
    "layers": "blocks",
    "self_attn": "attn",
    "self_attn_layer_norm": "attn_ln",
    "encoder_attn": "cross_attn",
    "encoder_attn_layer_norm": "cross_attn_ln",
    "final_layer_norm": "mlp_ln",
    "layer_norm": "ln",
    "q_proj": "query",
    "k_proj": "key",
    "v_proj": "value",
    "out_proj": "out",
    "fc1": "mlp.0",
    "fc2": "mlp.2",
    "embed_tokens": "token_embedding",
}

write = sys.stdout.buffer.write


def read(name: str) -> Any:
    return json.loads(Path(hf_hub_download(MODEL, name)).read_text())


def write_numbers(*numbers: int) -> None:
    write(struct.pack(f"<{len(numbers)}i", *numbers))


def write_header() -> None:
    config = read("config.json")
    filters = numpy.array(read("preprocessor_config.json")["mel_filters"], "f4")
    write_numbers(MAGIC, config["vocab_size"])
    for side, half in [("source", "encoder"), ("target", "decoder")]:
        keys = [f"max_{side}_positions", "d_model", f"{half}_attention_heads", f"{half}_layers"]
        write_numbers(*map(config.get, keys))
    has_half_floats = 1
    write_numbers(config["num_mel_bins"], has_half_floats, *filters.shape)
    write(filters.tobytes())


def write_vocabulary() -> None:
    # GPT-2 spells each unprintable byte with a character from 256 on.
    unprintable = [byte for byte in range(256) if byte <= 32 or 127 <= byte <= 160 or byte == 173]
    to_bytes = dict(enumerate(unprintable, 256))
    vocabulary = read("vocab.json")
    write_numbers(len(vocabulary))
    for token in sorted(vocabulary, key=vocabulary.get):
        write_numbers(len(token))
        write(token.translate(to_bytes).encode("latin-1"))


def write_tensors() -> None:
    for name, tensor in load_file(hf_hub_download(MODEL, "model.safetensors")).items():
        name = ".".join(PARTS.get(part, part) for part in name.split(".")[1:])
        name = name.replace("encoder.ln.", "encoder.ln_post.").replace("embed_positions.weight", "positional_embedding")
        is_half = tensor.ndim > 1 and "positional" not in name
        shape = (*tensor.shape, 1) if "conv" in name and name.endswith("bias") else tensor.shape
        write_numbers(len(shape), len(name), is_half, *reversed(shape))
        write(name.encode() + tensor.astype("f2" if is_half else "f4").tobytes())


write_header()
write_vocabulary()
write_tensors()
