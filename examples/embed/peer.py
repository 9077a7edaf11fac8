#!/usr/bin/env python3
"""Checks the program EMBED against transformers, on models with random weights, and then times eager PyTorch on a CUDA card.

usage: peer.py EMBED
"""
import pathlib
import random
import statistics
import string
import subprocess
import sys
import tempfile
import time

import numpy as np
import torch
import transformers
from tokenizers import BertWordPieceTokenizer

CHARACTERS = string.ascii_lowercase + string.digits + "ßøпривет世界.,!?'-$—"
PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", "cafe", "play", "##ing", *CHARACTERS, *("##" + c for c in CHARACTERS)]
WORDS = ["The", "CAFÉ", "playing", "naïve", "Straße", "привет,", "世界!", "it's", "$5—", "😀", "[MASK]", "a\u200bb\u00a0c"]
MINI_LM = transformers.BertConfig(hidden_size=384, num_hidden_layers=6, num_attention_heads=12, intermediate_size=1536)
DISTILLED = transformers.DistilBertConfig(vocab_size=len(PIECES), dim=80, n_layers=2, n_heads=2, hidden_dim=200, activation="relu")
TOLERANCES = {"f32": 1e-4, "f16": 1e-2, "bf16": 5e-2}  # on the distance between embeddings of length 1


def embed(model: transformers.PreTrainedModel, tokens: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    states = model(input_ids=tokens, attention_mask=mask).last_hidden_state
    return torch.nn.functional.normalize((states * mask[..., None]).sum(1, dtype=torch.float32))


def check(program: str, config: transformers.PretrainedConfig, folder: pathlib.Path) -> None:
    model = transformers.AutoModel.from_config(config).eval()
    for parameter in model.parameters():  # biases start as zeros, and attention as nearly even
        parameter.add_(torch.randn_like(parameter) * 0.03)
    model.save_pretrained(folder)
    (folder / "vocab.txt").write_text("\n".join(PIECES) + "\n", encoding="utf-8")
    lines = [" ".join(random.choices(WORDS, k=random.randrange(60))) for _ in range(200)]
    (folder / "lines.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")
    tokenizer = BertWordPieceTokenizer(str(folder / "vocab.txt"))
    tokenizer.enable_padding()
    encoded = tokenizer.encode_batch(lines)
    tokens, mask = torch.tensor([e.ids for e in encoded]).cuda(), torch.tensor([e.attention_mask for e in encoded]).cuda()
    want = embed(model.cuda(), tokens, mask).cpu().numpy()
    for dtype, tolerance in TOLERANCES.items():
        subprocess.run([program, "-model", folder, "-type", dtype, "-o", folder / "got.npy", folder / "lines.txt"], check=True, stderr=subprocess.DEVNULL)
        distance = np.linalg.norm(np.load(folder / "got.npy") - want, axis=1).max()
        print(f"{config.model_type} in {dtype}: the farthest of {len(lines)} embeddings is {distance:.1e} away")
        if not distance <= tolerance:
            sys.exit(f"that is beyond {tolerance}")


def seconds(model: transformers.PreTrainedModel, sentences: int, length: int) -> float:
    """The model alone, with its tokens already on the card and no mask."""
    tokens, times = torch.randint(model.config.vocab_size, (sentences, length), device="cuda"), []
    for _ in range(200):
        start = time.perf_counter()
        model(input_ids=tokens)
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return statistics.median(times[100:])


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    random.seed(1)
    torch.manual_seed(1)
    torch.set_grad_enabled(False)
    for config in (MINI_LM, DISTILLED):
        with tempfile.TemporaryDirectory() as folder:
            check(sys.argv[1], config, pathlib.Path(folder))
    model = transformers.BertModel(MINI_LM, add_pooling_layer=False).eval().half().cuda()
    for sentences, length in ((256, 128), (256, 125), (1, 32)):
        print(f"transformers {transformers.__version__}, {sentences}x{length}: {1e6 * seconds(model, sentences, length):.0f} µs")


if __name__ == "__main__":
    main()
