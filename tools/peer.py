#!/usr/bin/env python3
"""Times a benchmark suite in PyTorch on a CUDA card, and prints JSON for `vkt bench --peer`.

usage: peer.py SUITE [REGEXP]

Plain is `a * b` or `a @ b`, with TF32 off (torch._int_mm for i8). Expert is the best of that,
torch.einsum, and torch.compile (for mul, eval and reduce, and for products with K up to 16, as multiply and sum).
For attention, plain is FlashAttention 2 (in f32, which that lacks, PyTorch's own choice), and expert the better of that and cuDNN.
For blocks, plain is _weight_int4pack_mm on bf16 in groups of 32, whatever the case's formats, and expert the better of that and cuBLAS on bf16 weights.
The suite's outputs are dense and row-major, so einsum's, which may be a permuted view, is made so.
The method is that of `vkt bench`: random data, a check, a warm-up, the median of five runs of ten.
"""
import argparse
import ast
import json
import re
import shlex
import statistics
import sys
import time
from collections.abc import Callable, Iterator

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

Operation = Callable[..., torch.Tensor]  # of a case's operands
TYPES = {"f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16,
         "i32": torch.int32, "i16": torch.int16, "i8": torch.int8, "u8": torch.uint8}
FUNCTIONS: dict[str, Operation] = {
    **{name: getattr(torch, name) for name in "abs sign floor ceil round sqrt rsqrt exp log sin cos tanh erf sigmoid relu square pow clamp".split()},
    **{name: lambda x, dtype=dtype: x.to(dtype) for name, dtype in TYPES.items()},
    "silu": torch.nn.functional.silu, "gelu": torch.nn.functional.gelu, "min": torch.minimum, "max": torch.maximum,
    "where": lambda condition, x, y: torch.where(condition.bool(), x, y),
}
REDUCTIONS: dict[str, Callable[[torch.Tensor, list[int]], torch.Tensor]] = {
    "sum": torch.sum, "mean": torch.mean, "max": torch.amax, "min": torch.amin, "logsumexp": torch.logsumexp,
    "var": lambda x, axes: x.var(axes, correction=0), "prod": lambda x, axes: x.prod(*axes),
    "argmax": lambda x, axes: x.argmax(*axes), "argmin": lambda x, axes: x.argmin(*axes),
}
RUNS, OPS_PER_RUN, WARM_UP_SECONDS = 5, 10, 0.1


def read_suite(path: str) -> Iterator[argparse.Namespace]:
    parser = argparse.ArgumentParser(prog=path, allow_abbrev=False)
    for name in ("name", "op", "--a", "--b", "--c", "--a-perm", "--b-perm", "--b-dtype", "--c-dtype", "--expr", "--by", "--axis"):
        parser.add_argument(name)
    parser.add_argument("--dtype", default="f32", choices=TYPES)
    for name in ("--transpose-a", "--transpose-b", "--causal"):
        parser.add_argument(name, action="store_true")
    with open(path, encoding="utf-8-sig") as suite:
        for line in suite:
            if words := shlex.split(line, comments=True):
                yield parser.parse_known_args(words)[0]  # the rest choose vktensor's kernels


def operand(shape: str | None, dtype: torch.dtype, perm: str | None, transpose: bool) -> torch.Tensor:
    sizes = [int(size) for size in shape.split("x")] if shape else []
    x = torch.empty(sizes, dtype=dtype, device="cuda")
    x = x.uniform_(-1, 1) if dtype.is_floating_point else x.random_(torch.iinfo(dtype).min, torch.iinfo(dtype).max)
    if perm:
        x = x.permute([int(axis) for axis in perm.split(",")])
    return x.mT if transpose and x.dim() > 1 else x


def compiled(function: Operation) -> Operation:
    torch.compiler.reset()
    return torch.compile(function, dynamic=False)


def formula(case: argparse.Namespace) -> Operation:
    """An eval or a reduce. Its expression must be Python too, so it has no &&, || or !."""
    text = case.expr or "a"
    allowed = (ast.Name, ast.Constant, ast.Call, ast.UnaryOp, ast.BinOp, ast.Compare, ast.Load, ast.operator, ast.unaryop, ast.cmpop)
    if not all(isinstance(node, allowed) for node in ast.walk(ast.parse(text, mode="eval").body)):
        sys.exit(f"{case.name}: {text} is not plain arithmetic")
    value = eval(f"lambda a, b, c: {text}", {"__builtins__": {}, **FUNCTIONS})
    if case.op == "eval":
        return lambda a, b, c: value(a, b, c).contiguous()
    reduction, axes = REDUCTIONS[case.by], [int(axis) for axis in case.axis.split(",")] if case.axis else None
    if axes is None:
        return lambda a, b, c: reduction(value(a, b, c).flatten(), [0])
    return lambda a, b, c: reduction(value(a, b, c), axes)


Trial = tuple[dict[str, Operation], list[torch.Tensor]]  # the ways to run a case, of which the first is plain, and their operands


def attention(case: argparse.Namespace) -> Trial:
    """Leading axes after the first become heads, so an axis of 1 in k and v must be their last."""
    layouts = ((case.a, case.a_perm), (case.b, case.b_perm), (case.c or case.b, case.b_perm))
    operands = [operand(shape, TYPES[case.dtype], perm, False).flatten(1, -3) for shape, perm in layouts]
    q, k, _ = operands
    if case.causal and q.shape[-2] != k.shape[-2]:
        sys.exit(f"{case.name}: PyTorch aligns a causal mask with the first key, not the last")

    def on(*backends: SDPBackend) -> Operation:
        def run(*qkv: torch.Tensor) -> torch.Tensor:
            with sdpa_kernel(list(backends)):
                return torch.nn.functional.scaled_dot_product_attention(*qkv, is_causal=case.causal, enable_gqa=q.shape[1] != k.shape[1])
        return run

    if case.dtype == "f32":
        return {"plain": on(SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH)}, operands
    return {"plain": on(SDPBackend.FLASH_ATTENTION), "cudnn": on(SDPBackend.CUDNN_ATTENTION, SDPBackend.FLASH_ATTENTION)}, operands


def blocks(case: argparse.Namespace) -> Trial:
    group, inner_tiles = 32, 8
    columns, terms = (int(size) for size in case.b.split("x"))
    quants = torch.randint(0, 16, (columns, terms), dtype=torch.uint8, device="cuda")
    scales = torch.empty(terms // group, columns, dtype=torch.bfloat16, device="cuda").uniform_(1 / 16, 1 / 8)
    packed = torch._convert_weight_to_int4pack(quants[:, ::2] << 4 | quants[:, 1::2], inner_tiles)
    scales_and_zeros = torch.stack([scales, torch.zeros_like(scales)], -1)
    weights = (quants.bfloat16() - 8) * scales.T.repeat_interleave(group, 1)
    ways: dict[str, Operation] = {
        "plain": lambda x: torch._weight_int4pack_mm(x, packed, group, scales_and_zeros), "cublas": lambda x: x @ weights.T,
    }
    return ways, [operand(case.a, torch.bfloat16, case.a_perm, False).reshape(-1, terms)]


def candidates(case: argparse.Namespace, a: torch.Tensor, b: torch.Tensor) -> dict[str, Operation]:
    """The ways to run a case; the first is plain."""
    if case.op in ("eval", "reduce"):
        return {"plain": formula(case), "compile": compiled(formula(case))}
    if case.op == "mul":
        return {"plain": torch.mul, "compile": compiled(lambda x, y: x * y)}
    if case.op != "matmul":
        gain = b if case.b else None
        return {"plain": {
            "copy": lambda x, _: x.clone(memory_format=torch.contiguous_format),
            "sum": lambda x, _: x.sum(-1),
            "softmax": lambda x, _: x.softmax(-1),
            "layernorm": lambda x, _: torch.nn.functional.layer_norm(x, x.shape[-1:], gain),
            "rmsnorm": lambda x, _: torch.nn.functional.rms_norm(x, x.shape[-1:], gain, 1e-5),
        }[case.op]}
    if a.dtype == torch.int8:
        return {"plain": torch._int_mm}
    rows, columns = "m" * (a.dim() > 1), "n" * (b.dim() > 1)
    equation = f"...{rows}k,...k{columns}->...{rows}{columns}"
    ways: dict[str, Operation] = {"plain": torch.matmul, "einsum": lambda x, y: torch.einsum(equation, x, y).contiguous()}
    if a.shape[-1] <= 16 and rows and columns:
        ways["compile"] = compiled(lambda x, y: (x.unsqueeze(-1) * y.unsqueeze(-3)).sum(-2))
    return ways


def seconds(function: Operation, operands: list[torch.Tensor]) -> float:
    def run() -> float:
        start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        function(*operands)  # keeps the card busy while the timed calls are launched
        start.record()
        for _ in range(OPS_PER_RUN):
            function(*operands)
        end.record()
        end.synchronize()
        return start.elapsed_time(end) / 1e3 / OPS_PER_RUN

    deadline = time.monotonic() + WARM_UP_SECONDS
    while time.monotonic() < deadline:
        run()
    return statistics.median(run() for _ in range(RUNS))


def trial(case: argparse.Namespace) -> Trial:
    if case.op == "attention":
        return attention(case)
    if case.op == "blocks":
        return blocks(case)
    a = operand(case.a, TYPES[case.dtype], case.a_perm, case.transpose_a)
    b = operand(case.b, TYPES[case.b_dtype or case.dtype], case.b_perm, case.transpose_b)
    operands = [a, b]
    if case.op in ("eval", "reduce"):
        operands.append(operand(case.c, TYPES[case.c_dtype or case.dtype], None, False))
    return candidates(case, a, b), operands


def measure(case: argparse.Namespace) -> dict[str, str | float]:
    ways, operands = trial(case)
    want = ways["plain"](*operands).float()
    times = {}
    for name, function in ways.items():
        if (function(*operands).float() - want).norm() > 1e-2 * want.norm():
            sys.exit(f"{case.name}: {name} disagrees with the plain call")
        times[name] = seconds(function, operands)
    best = min(times, key=times.__getitem__)
    print(f"{case.name}: plain {1e6 * times['plain']:.1f} µs, {best} {1e6 * times[best]:.1f} µs", file=sys.stderr, flush=True)
    return {"name": case.name, "plain_seconds": times["plain"], "expert_seconds": times[best], "expert": best,
            "device": torch.cuda.get_device_name(), "torch": torch.__version__}


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    torch.backends.cuda.matmul.allow_tf32 = False
    pattern = sys.argv[2] if len(sys.argv) == 3 else ""
    print(json.dumps([measure(case) for case in read_suite(sys.argv[1]) if re.search(pattern, case.name)], indent=2))


if __name__ == "__main__":
    main()
