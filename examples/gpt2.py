"""GPT-2 with its matmuls on ukrt, beside NumPy.

pip install gguf huggingface_hub safetensors 'tokenizers>=1'
python examples/gpt2.py [numpy] [f32] [bf16] [q8_0] [q4_0]
"""

import argparse
import time
from collections.abc import Callable

import numpy as np
from gguf import GGMLQuantizationType, quantize
from huggingface_hub import hf_hub_download
from ml_dtypes import bfloat16
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer

import ukrt

Floats = NDArray[np.float32]
Layer = Callable[[Floats], Floats]
MODEL, LAYERS, HEADS, HEAD_SIZE = "openai-community/gpt2", 12, 12, 64
FORMATS = ["numpy", "f32", "bf16", "q8_0", "q4_0"]
TEXT = (
    "The river rises in the hills to the north of the town and flows south through a wide valley "
    "of farms and orchards. In the spring, when the snow melts, the water is high and fast, and "
    "the fields on both banks are often flooded for several weeks. The first bridge was built of "
    "wood, and was washed away twice before the people of the town decided to replace it with one "
    "made of stone. That bridge is still in use today, although most of the traffic now crosses "
    "the river on a new road about a mile to the east. The town is known for its market, which"
)


def linear(matrix: Floats, bias: Floats | None, format: str, threads: int | None) -> Layer:
    if format == "numpy":
        return lambda x: x @ matrix if bias is None else x @ matrix + bias
    dtype = bfloat16 if format == "bf16" else np.float32
    if format in ("f32", "bf16"):
        weights = ukrt.Weights(matrix.astype(dtype))
    else:
        blocks = quantize(matrix.T, GGMLQuantizationType[format.upper()])
        weights = ukrt.Weights.from_ggml(blocks, format)
    return lambda x: ukrt.matmul(x.astype(dtype, copy=False), weights, bias=bias, threads=threads)


def log_softmax(x: Floats) -> Floats:
    x = x - x.max(-1, keepdims=True)
    return np.asarray(x - np.log(np.exp(x).sum(-1, keepdims=True)))


class Gpt2:
    def __init__(self, tensors: dict[str, Floats], format: str, threads: int | None) -> None:
        self.tensors = tensors
        self.matmul: Callable[[Floats, Floats], Floats] = (
            np.matmul if format == "numpy" else lambda a, b: ukrt.matmul(a, b, threads=threads)
        )
        names = [name.removesuffix(".weight") for name in tensors if name.endswith(".weight")]
        self.layers = {
            name: linear(tensors[f"{name}.weight"], tensors[f"{name}.bias"], format, threads)
            for name in names
            if ".c_" in name
        }
        # As in GGUF files, the output layer keeps 8 bits: it suffers most from having 4.
        self.logits = linear(tensors["wte.weight"].T, None, format.replace("q4", "q8"), threads)
        self.cache = np.zeros((LAYERS, 2, HEADS, 1024, HEAD_SIZE), np.float32)

    def normalise(self, x: Floats, name: str) -> Floats:
        x = x - x.mean(-1, keepdims=True)
        x /= np.sqrt((x * x).mean(-1, keepdims=True) + 1e-5)
        return np.asarray(x * self.tensors[f"{name}.weight"] + self.tensors[f"{name}.bias"])

    def attend(self, x: Floats, layer: int, start: int) -> Floats:
        end = start + len(x)
        parts = x.reshape(len(x), 3, HEADS, HEAD_SIZE).transpose(1, 2, 0, 3)
        self.cache[layer, :, :, start:end] = parts[1:]
        keys, values = self.cache[layer, :, :, :end]
        scores = self.matmul(parts[0], keys.transpose(0, 2, 1)) / HEAD_SIZE**0.5
        scores += np.triu(np.full((len(x), end), -np.inf, np.float32), start + 1)
        scores = np.exp(scores - scores.max(-1, keepdims=True))
        mixed = self.matmul(scores / scores.sum(-1, keepdims=True), values)
        return mixed.transpose(1, 0, 2).reshape(len(x), -1)

    def states(self, tokens: list[int], start: int = 0) -> Floats:
        x = self.tensors["wte.weight"][tokens] + self.tensors["wpe.weight"][start:][: len(tokens)]
        for i in range(LAYERS):
            y = self.layers[f"h.{i}.attn.c_attn"](self.normalise(x, f"h.{i}.ln_1"))
            x += self.layers[f"h.{i}.attn.c_proj"](self.attend(y, i, start))
            y = self.layers[f"h.{i}.mlp.c_fc"](self.normalise(x, f"h.{i}.ln_2"))
            y *= 0.5 + 0.5 * np.tanh(0.7978845608 * (y + 0.044715 * y * y * y))
            x += self.layers[f"h.{i}.mlp.c_proj"](y)
        return self.normalise(x, "ln_f")

    def next_token(self, tokens: list[int], start: int = 0) -> int:
        return int(self.logits(self.states(tokens, start)[-1:]).argmax())

    def perplexity(self, tokens: list[int]) -> float:
        chances = log_softmax(self.logits(self.states(tokens[:-1])))
        return float(np.exp(-chances[np.arange(len(chances)), tokens[1:]].mean()))


def main() -> None:
    parser = argparse.ArgumentParser(description="GPT-2 with its matmuls on ukrt, beside NumPy.")
    parser.add_argument("formats", nargs="*", default=FORMATS, help=" ".join(FORMATS))
    parser.add_argument("--threads", type=int, help="for ukrt")
    parser.add_argument("--tokens", type=int, default=40, help="how many to generate")
    options = parser.parse_args()
    if unknown := set(options.formats) - set(FORMATS):
        parser.error(f"unknown format: {', '.join(unknown)}")
    tensors = load_file(hf_hub_download(MODEL, "model.safetensors"))
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json")).compile()
    prompt: list[int] = tokenizer.encode(TEXT).ids
    for format in options.formats:
        model = Gpt2(tensors, format, options.threads)
        perplexity = model.perplexity(prompt)
        times, tokens = [], []
        for _ in range(5):
            begin = time.perf_counter()
            tokens = [model.next_token(prompt)]
            times.append(time.perf_counter() - begin)
        begin = time.perf_counter()
        for position in range(len(prompt), len(prompt) + options.tokens):
            tokens.append(model.next_token(tokens[-1:], position))
        decode = options.tokens / (time.perf_counter() - begin)
        print(
            f"{format}: prefill {len(prompt) / min(times):.0f} and decode {decode:.0f} tokens/s,",
            end=" ",
        )
        print(f"perplexity {perplexity:.2f}\n  {tokenizer.decode(tokens)!r}")


if __name__ == "__main__":
    main()
