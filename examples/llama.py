"""Generates text with a Llama-style model whose matmuls all run on ukrt.

pip install gguf huggingface_hub safetensors 'tokenizers>=1'
python examples/llama.py [a .gguf file, a folder of safetensors, or a Hugging Face model's name]
"""

import argparse
import json
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from huggingface_hub import snapshot_download
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer

import ukrt

Floats = NDArray[np.float32]


@dataclass
class Checkpoint:
    tensors: dict[str, Any]  # under GGUF's names: arrays, or tensors of gguf's reader
    heads: int
    kv_heads: int
    epsilon: float
    theta: float
    end_token: int
    tokenizer: str | None  # as JSON


def read_gguf(path: Path) -> Checkpoint:
    reader = gguf.GGUFReader(path)
    info = {name.removeprefix("llama."): field.contents() for name, field in reader.fields.items()}
    if info["general.architecture"] != "llama" or "expert_count" in info:
        raise SystemExit(f"{path} is not a dense Llama-style model")
    tokenizer = None
    if info.get("tokenizer.ggml.pre") in ("smollm", "gpt-2"):
        as_bytes = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}
        digits = [{"type": "Digits", "individual_digits": True}] * (
            info["tokenizer.ggml.pre"] == "smollm"
        )
        vocabulary = {token: i for i, token in enumerate(info["tokenizer.ggml.tokens"])}
        tokenizer = json.dumps(
            {
                "version": "1.0",
                "model": {
                    "type": "BPE",
                    "vocab": vocabulary,
                    "merges": info["tokenizer.ggml.merges"],
                },
                "pre_tokenizer": {"type": "Sequence", "pretokenizers": [*digits, as_bytes]},
                "decoder": as_bytes,
            }
        )
    heads = info["attention.head_count"]
    return Checkpoint(
        {tensor.name: tensor for tensor in reader.tensors},
        heads,
        info.get("attention.head_count_kv", heads),
        info["attention.layer_norm_rms_epsilon"],
        info.get("rope.freq_base", 1e4),
        info["tokenizer.ggml.eos_token_id"],
        tokenizer,
    )


def read_safetensors(folder: Path) -> Checkpoint:
    config = json.loads((folder / "config.json").read_text())
    if config["model_type"] != "llama" or config.get("rope_scaling"):
        raise SystemExit(f"{folder} is not a Llama-style model with plain RoPE")
    heads = config["num_attention_heads"]
    kv_heads = config.get("num_key_value_heads", heads)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    tensors = {}
    for file in folder.glob("*.safetensors"):
        for name, values in load_file(file).items():
            # As in GGUF, the two numbers that RoPE turns together become neighbours.
            count = {"q_proj": heads, "k_proj": kv_heads}.get(name.split(".")[-2], 0)
            paired = (
                values.reshape(count, 2, -1, *values.shape[1:]).swapaxes(1, 2) if count else values
            )
            tensors[names.get_name(name, (".weight", ".bias")) or name] = paired.reshape(
                values.shape
            )
    end_token = np.ravel(config["eos_token_id"])[-1]
    theta = config.get("rope_parameters", config).get("rope_theta", 1e4)
    return Checkpoint(
        tensors,
        heads,
        kv_heads,
        config["rms_norm_eps"],
        theta,
        end_token,
        (folder / "tokenizer.json").read_text(encoding="utf-8"),
    )


def floats(tensor: Any, rows: Any = ...) -> Floats:
    if isinstance(tensor, np.ndarray):
        return np.array(tensor[rows], np.float32)
    return np.array(gguf.dequantize(tensor.data[rows], tensor.tensor_type), np.float32)


class Llama:
    def __init__(self, checkpoint: Checkpoint, length: int, threads: int | None) -> None:
        self.config, self.threads = checkpoint, threads
        tensors = {"output.weight": checkpoint.tensors["token_embd.weight"], **checkpoint.tensors}
        self.embedding = tensors.pop("token_embd.weight")
        self.vectors = {name: floats(t) for name, t in tensors.items() if len(t.shape) == 1}
        self.weights = {
            name: ukrt.Weights(t.T, a_dtype=np.float32)
            if isinstance(t, np.ndarray)
            else ukrt.Weights.from_ggml(t)
            for name, t in tensors.items()
            if len(t.shape) == 2
        }
        size = self.weights["blk.0.attn_q.weight"].shape[1] // checkpoint.heads
        speeds = checkpoint.theta ** (-np.arange(0, size, 2) / size) / self.vectors.get(
            "rope_freqs.weight", 1
        )
        self.turns = np.exp(1j * np.outer(np.arange(length), speeds)).astype(np.complex64)
        layers = sum("attn_q.weight" in name for name in tensors)
        self.cache = np.zeros((layers, 2, checkpoint.kv_heads, 1, length, size), np.float32)

    def linear(self, x: Floats, name: str, **options: Any) -> Floats:
        bias = self.vectors.get(f"{name}.bias")
        result: Floats = ukrt.matmul(
            x, self.weights[f"{name}.weight"], bias=bias, threads=self.threads, **options
        )
        return result

    def normalise(self, x: Floats, name: str) -> Floats:
        size = np.sqrt(np.vecdot(x, x)[:, None] / x.shape[1] + self.config.epsilon)
        return np.asarray(x / size * self.vectors[f"{name}.weight"])

    def attend(self, x: Floats, layer: int, start: int) -> Floats:
        end, size = start + len(x), self.cache.shape[-1]
        # Each is [key head][query head that shares it][token][size].
        q, k, v = (
            self.linear(x, f"blk.{layer}.attn_{part}")
            .reshape(len(x), self.config.kv_heads, -1, size)
            .transpose(1, 2, 0, 3)
            for part in "qkv"
        )
        for turned in (q.view(np.complex64), k.view(np.complex64)):
            np.multiply(turned, self.turns[start:end], out=turned)
        keys, values = self.cache[layer, ..., :end, :]
        keys[..., start:, :], values[..., start:, :] = k, v
        scores = ukrt.matmul(q, keys.mT, scale=size**-0.5, threads=self.threads)
        if len(x) > 1:
            scores += np.triu(np.full((len(x), end), -np.inf, np.float32), start + 1)
        scores -= scores.max(-1, keepdims=True)
        np.exp(scores, out=scores)
        ukrt.matmul(scores, values, row_scale=1 / scores.sum(-1), out=q, threads=self.threads)
        return q.transpose(2, 0, 1, 3).reshape(len(x), -1)

    def logits(self, tokens: list[int], start: int = 0, last: int = 1) -> Floats:
        x = floats(self.embedding, tokens)
        for i in range(len(self.cache)):
            mixed = self.attend(self.normalise(x, f"blk.{i}.attn_norm"), i, start)
            self.linear(mixed, f"blk.{i}.attn_output", accumulate=True, out=x)
            y = self.normalise(x, f"blk.{i}.ffn_norm")
            y = self.linear(y, f"blk.{i}.ffn_gate", activation="silu") * self.linear(
                y, f"blk.{i}.ffn_up"
            )
            self.linear(y, f"blk.{i}.ffn_down", accumulate=True, out=x)
        return self.linear(self.normalise(x[-last:], "output_norm"), "output")

    def perplexity(self, tokens: list[int]) -> float:
        """Of the second half, as llama.cpp measures it."""
        wanted = tokens[len(tokens) // 2 + 1 :]
        logits = self.logits(tokens[:-1], last=len(wanted)).astype(float)
        return float(
            np.exp((np.logaddexp.reduce(logits, 1) - logits[range(len(wanted)), wanted]).mean())
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--prompt", default="The river rises in the hills to the north, and")
    parser.add_argument("--tokens", type=int, default=64, help="the most to generate")
    parser.add_argument(
        "--tokenizer", type=Path, help="a tokenizer.json, in place of the model's own"
    )
    parser.add_argument("--perplexity", action="store_true", help="score the prompt")
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    path = Path(options.model)
    if not path.exists() and path.suffix.lower() != ".gguf":
        path = Path(
            snapshot_download(
                options.model, allow_patterns=["config.json", "tokenizer.json", "*.safetensors"]
            )
        )
    checkpoint = read_safetensors(path) if path.is_dir() else read_gguf(path)
    spec = (
        options.tokenizer.read_text(encoding="utf-8") if options.tokenizer else checkpoint.tokenizer
    )
    if spec is None:
        parser.error(
            "this file's kind of tokenizer needs the model's tokenizer.json: pass --tokenizer"
        )
    tokenizer = Tokenizer.from_str(spec).compile()
    prompt = tokenizer.encode(options.prompt).ids or [checkpoint.end_token]
    model = Llama(checkpoint, len(prompt) + options.tokens, options.threads)
    if options.perplexity:
        print(f"perplexity {model.perplexity(prompt):.3f}")

    begin = time.perf_counter()
    made = [int(model.logits(prompt).argmax())]
    middle = time.perf_counter()
    while len(made) < options.tokens and made[-1] != checkpoint.end_token:
        made.append(int(model.logits(made[-1:], len(prompt) + len(made) - 1).argmax()))
    decode = (len(made) - 1) / (time.perf_counter() - middle)
    print(options.prompt + tokenizer.decode(made))
    print(
        f"\nprefill {len(prompt) / (middle - begin):.0f} and decode {decode:.0f} tokens/s,", end=" "
    )
    print(
        f"with {sum(weights.nbytes for weights in model.weights.values()) / 1e6:.0f} MB of weights"
    )


if __name__ == "__main__":
    main()
