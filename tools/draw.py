#!/usr/bin/env python3
"""Prints a benchmark suite whose shapes are drawn from a seed.

usage: draw.py SEED [wild|rest]

The suite has 140 cases of the shapes that users bring, in seven families. "wild" has 150 of any size, layout
and type, for finding cliffs. "rest" has 160 products of the kinds that both lack, for fitting the cost model:
small and middling ones, long sums, vectors, other layouts, round sizes and tiny matrices.
"""
import math
import random
import sys
from collections.abc import Callable
from typing import NamedTuple

WIDTHS = [256, 384, 512, 576, 768, 1024, 1280, 1536, 2048, 2560, 3072, 4096, 5632, 11008]
BYTES = {"f32": 4, "f16": 2, "bf16": 2, "i8": 1, "i32": 4}
CASES_IN_FAMILY, WILD_CASES = 20, 150
rng = random.Random()


class Case(NamedTuple):
    op: str
    a: list[int]  # as stored
    b: list[int]
    out: list[int]
    terms: int  # of each sum, or 0
    flags: str


def between(low: int, high: int) -> int:
    return round(math.exp(rng.uniform(math.log(low), math.log(high))))


def broadcast(extents: list[int]) -> tuple[list[int], list[int]]:
    sides = [rng.choice(["a", "b", "ab"]) for _ in extents]
    a, b = ([n if name in side else 1 for n, side in zip(extents, sides)] for name in "ab")
    return a, b


def stored_as(shape: list[int], axes: list[int]) -> list[int]:
    """Returns the shape that those axes permute into the given one."""
    return [shape[axes.index(i)] for i in range(len(axes))]


def product(batch_a: list[int], batch_b: list[int], batch: list[int], m: int, k: int, n: int, turned: bool) -> Case:
    b = [n, k] if turned else [k, n]
    return Case("matmul", [*batch_a, m, k], [*batch_b, *b], [*batch, m, n], k, " --transpose-b" * turned)


def linear() -> Case:
    return product([], [], [], between(100, 16000), rng.choice(WIDTHS), rng.choice(WIDTHS), rng.random() < 0.7)


def few_rows() -> Case:
    return product([], [], [], between(1, 64), rng.choice(WIDTHS), between(8000, 500000), rng.random() < 0.7)


def heads() -> Case:
    batch, length, width = [between(1, 128), rng.choice([8, 12, 16, 32])], between(30, 2000), rng.choice([32, 64, 80, 128])
    return product(batch, batch, batch, length, *rng.choice([(width, length, True), (length, width, False)]))


def batched() -> Case:
    batch = [between(2, 60) for _ in range(rng.randint(2, 4))]
    return product(*broadcast(batch), batch, between(2, 200), between(2, 200), between(2, 200), rng.random() < 0.3)


def multiply() -> Case:
    extents = [between(2, 300) for _ in range(rng.randint(3, 6))]
    return Case("mul", *broadcast(extents), extents, 0, "")


def permuted() -> Case:
    extents = [between(3, 400) for _ in range(rng.randint(3, 5))]
    axes = list(range(len(extents)))
    while axes == sorted(axes):
        rng.shuffle(axes)
    return Case("mul", extents, stored_as(extents, axes), extents, 0, " --b-perm " + ",".join(map(str, axes)))


def thin() -> Case:
    """Short sums with a tiny side: transforms of points, colours and small blocks."""
    batch, k = [between(2, 300) for _ in range(rng.randint(2, 4))], between(2, 8)
    m, n = rng.choice([(between(1, 8), between(1, 8)), (between(8, 400), between(1, 8)), (between(1, 8), between(8, 400))])
    return product(*broadcast(batch), batch, m, k, n, rng.random() < 0.3)


def wild() -> Case:
    batch = [between(2, 200) for _ in range(rng.randint(0, 4))]
    if rng.random() < 0.75:
        case = product(*broadcast(batch), batch, between(1, 5000), between(1, 5000), between(1, 5000), rng.random() < 0.4)
    else:
        out = [*batch, between(1, 5000), between(1, 5000)]
        case = Case("mul", *broadcast(out), out, 0, "")
    if rng.random() >= 0.3:
        return case
    axes = rng.sample(range(len(case.a)), len(case.a))
    return case._replace(a=stored_as(case.a, axes), flags=case.flags + " --a-perm " + ",".join(map(str, axes)))


def small() -> Case:
    batch = [between(1, 32)] * (rng.random() < 0.3)
    return product(batch, batch, batch, between(2, 1000), 32 * between(1, 64), 32 * between(1, 48), rng.random() < 0.5)


def middling() -> Case:
    """Round sizes that fill a large GPU only a few times."""
    batch = [between(16, 1024)] * (rng.random() < 0.4)
    m, k, n = (64 * between(1, 4) if batch else 128 * between(4, 16) for _ in "mkn")
    return product(batch, batch, batch, m, k, n, rng.random() < 0.4)


def long_sums() -> Case:
    step = rng.choice([1, 16])
    return product([], [], [], *(step * between(low // step, high // step) for low, high in [(16, 400), (20000, 2000000), (16, 400)]), rng.random() < 0.5)


def vectors() -> Case:
    batch, step = [between(1, 2000)], rng.choice([1, 16])
    return product(batch, batch, batch, between(1, 8), step * between(64 // step, 8000 // step), step * between(64 // step, 20000 // step), rng.random() < 0.5)


def short_vectors() -> Case:
    step = rng.choice([1, 16, 128])
    return product([], [], [], between(1, 8), step * between(512 // step, 8192 // step), step * between(2048 // step, 65536 // step), rng.random() < 0.3)


def tiny() -> Case:
    batch, step = [between(10000, 10000000)], rng.choice([1, 4])
    return product(batch, batch, batch, *(step * between(1, 32 // step) for _ in "mkn"), rng.random() < 0.3)


def dense() -> Case:
    step = rng.choice([1, 16, 128])
    case = product([], [], [], *(step * between(1024 // step, 6000 // step) for _ in "mkn"), rng.random() < 0.5)
    return case._replace(a=case.a[::-1], flags=case.flags + " --transpose-a") if rng.random() < 0.5 else case


def round_batched() -> Case:
    batch = [between(2, 32) for _ in range(rng.randint(2, 4))]
    return product(*broadcast(batch), batch, *(16 * between(1, 16) for _ in "mkn"), rng.random() < 0.3)


def draw(family: Callable[[], Case], dtype: str) -> str:
    """Draws until a case fits in 1 GB and, unless it is meant to be small, takes at least about 25 microseconds on an H100."""
    while True:
        case = family()
        result_bytes = BYTES["i32" if dtype == "i8" and case.op == "matmul" else dtype]
        size = (math.prod(case.a) + math.prod(case.b)) * BYTES[dtype] + math.prod(case.out) * result_bytes
        flops = 2 * math.prod(case.out) * case.terms
        is_long = size > 1e8 or flops > (2e9 if dtype == "f32" else 1e10)
        if size < 1e9 and flops < 5e11 and is_long != (family in (small, middling, short_vectors)):
            a, b = ("x".join(map(str, shape)) for shape in (case.a, case.b))
            return f"{case.op} --a {a} --b {b}{case.flags} --dtype {dtype}"


def main() -> None:
    match sys.argv[1:]:
        case [seed] if seed.isdigit():
            families, dtypes = [linear, few_rows, heads, batched, multiply, permuted, thin], ["f32", "f16", "f32", "f16", "bf16"]
        case [seed, "wild"] if seed.isdigit():
            families, dtypes = [wild], ["f32", "f16", "f32", "i8", "bf16"]
        case [seed, "rest"] if seed.isdigit():
            families, dtypes = [small, long_sums, vectors, dense, round_batched, tiny, middling, short_vectors], ["f32", "f16", "f32", "f16", "i8"]
        case _:
            sys.exit(__doc__)
    rng.seed(int(seed))
    print("# tools/draw.py", *sys.argv[1:])
    for family in families:
        for i in range(WILD_CASES if family is wild else CASES_IN_FAMILY):
            dtype = dtypes[i % len(dtypes)]
            print(f"{family.__name__.replace('_', '-')}/{i}-{dtype}", draw(family, dtype))


if __name__ == "__main__":
    main()
