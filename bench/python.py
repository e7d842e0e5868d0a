"""Times Numba kernels beside the same in C, and the Schelling sample beside Mesa's, if installed.

usage: python.py [--rounds N] [--side N] [--rows N]
"""

import argparse
import importlib.util
import math
import pathlib
import runpy
import time
from collections.abc import Callable
from typing import Any

import numba
import numpy as np

import weft

SAMPLE = runpy.run_path(str(pathlib.Path(__file__).parents[1] / "samples/python/schelling.py"))
XYZ = [("x", "f4"), ("y", "f4"), ("z", "f4")]
STEPS = 20

KERNELS = """
#include <math.h>
#include <weft/lattice.h>
#include <weft/random.h>

void move(weft_batch *b) {
    Position *p = WEFT_COLUMN(b, Position, 0);
    const Velocity *v = WEFT_CONST_COLUMN(b, Velocity, 1);
    float dt = b->dt;
    for (size_t i = 0, count = b->count; i < count; i++) {
        p[i].x += v[i].x * dt;
        p[i].y += v[i].y * dt;
        p[i].z += v[i].z * dt;
    }
}

void orbit(weft_batch *b) {
    const float *x = WEFT_CONST_LANE(b, Position, x, 0), *y = WEFT_CONST_LANE(b, Position, y, 0);
    float *vx = WEFT_LANE(b, Velocity, x, 1), *vy = WEFT_LANE(b, Velocity, y, 1), dt = b->dt;
    for (size_t i = 0, count = b->count; i < count; i++) {
        float squared = x[i] * x[i] + y[i] * y[i], pull = dt / (squared * sqrtf(squared));
        vx[i] -= x[i] * pull;
        vy[i] -= y[i] * pull;
    }
}

void graze(weft_batch *b) {
    Sheep *sheep = WEFT_COLUMN(b, Sheep, 0);
    weft_cells grass = WEFT_CONST_CELLS(b, Grass, 1);
    for (size_t i = 0, count = b->count; i < count; i++) {
        weft_random_key key = {1, b->step, b->entities[i].id, 0};
        sheep[i].cell = weft_random_below(key, grass.count);
        sheep[i].energy += ((const Grass *)grass.values)[sheep[i].cell];
    }
}
"""


def move(batch: weft.Batch, p: Any, v: Any) -> None:
    for i in range(batch.count):
        p[i].x += v[i].x * batch.dt
        p[i].y += v[i].y * batch.dt
        p[i].z += v[i].z * batch.dt


def orbit(batch: weft.Batch, p: Any, v: Any) -> None:
    for i in range(batch.count):
        squared = p.x[i] * p.x[i] + p.y[i] * p.y[i]
        pull = batch.dt / (squared * math.sqrt(squared))
        v.x[i] -= p.x[i] * pull
        v.y[i] -= p.y[i] * pull


def graze(batch: weft.Batch, sheep: Any, grass: Any, draws: Any) -> None:
    for i in range(batch.count):
        sheep[i].cell = draws.below(batch.entities[i], 0, grass.size)
        sheep[i].energy += grass[sheep[i].cell]


def kernel_world(kernel: Any, way: str, rows: int) -> weft.World:
    world, random = weft.World(seed=1, threads=1, dt=1 / 60), np.random.default_rng(1)
    kind: Any = "split" if kernel is orbit else "plain"
    position, velocity = (
        world.component(name, XYZ, kind=kind) for name in ("Position", "Velocity")
    )
    sheep = world.component("Sheep", [("cell", "u4"), ("energy", "f4")])
    grass = world.lattice("Grass", "f4", (200, 200))
    grass.write(random.random(grass.shape))
    world.spawn({position: random.normal(size=(rows, 3)), velocity: (1, 2, 3), sheep: None})
    terms: dict[object, list[Any]] = {
        move: [weft.write(position), velocity],
        orbit: [position, weft.write(velocity)],
        graze: [weft.write(sheep), grass] + ([] if way == "c" else [weft.draws()]),
    }
    function = kernel
    if way == "unchecked":
        function = numba.njit(kernel, error_model="numpy")
    elif way == "c":
        # For this processor, as Numba compiles. The hashes show that nothing was fused.
        flags = ["-march=native", "-DWEFT_NO_FLOAT_WARNINGS"]
        function = weft.compile_c(KERNELS, position, velocity, sheep, grass, flags=flags)[
            kernel.__name__
        ]
    world.add_kernel(function, *terms[kernel], name="kernel")
    return world


def timed(work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work(*arguments, **options)
    return time.perf_counter() - start, result


def compare_kernels(rounds: int, rows: int) -> None:
    print(f"{rows} rows, one thread: Numba {numba.__version__}'s time over C's (target: 1.2)")
    for kernel in (move, orbit, graze):
        worlds = [kernel_world(kernel, way, rows) for way in ("checked", "unchecked", "c")]
        runs = np.array(
            [[timed(world.step, steps=STEPS)[0] for world in worlds] for _ in range(20 * rounds)]
        )
        if difference := worlds[0].diff(worlds[2]) or worlds[1].diff(worlds[2]):
            raise SystemExit(f"{kernel.__name__}: {difference}")
        checked, unchecked, _ = np.median(runs / runs[:, 2:], axis=0)
        name, c = kernel.__name__, np.median(runs[:, 2]) * 1e9 / rows / STEPS
        print(f"  {name:6} {checked:.2f}, unchecked {unchecked:.2f}; C {c:.2f} ns a row")


def weft_schelling(side: int, seed: int) -> tuple[float, float, float]:
    def set_up() -> Any:
        groups = np.random.default_rng(seed).choice(3, (side, side), p=[0.2, 0.4, 0.4])
        return SAMPLE["Schelling"](groups, 0.4, seed, threads=1)

    setting_up, model = timed(set_up)
    return setting_up, timed(model.world.step, steps=STEPS)[0], model.happy_share()


def mesa_schelling(side: int, seed: int) -> tuple[float, float, float]:
    from mesa.examples.basic.schelling.model import Schelling

    setting_up, model = timed(Schelling, side, side, 0.8, 0.5, 0.4, seed=seed)
    model.datacollector.collect = lambda model: None  # Ours records nothing either.
    stepping, _ = timed(lambda: [model.step() for _ in range(STEPS)])
    return setting_up, stepping, model.happy / len(model.agents)


def compare_schelling(rounds: int, side: int) -> None:
    print(f"Schelling, {side} x {side} cells, {STEPS} steps, one thread (target: at least 20)")
    print(f"  compiling, once in a process: {weft_schelling(10, 0)[0]:.2f} s")
    models = {"Weft": weft_schelling}
    if importlib.util.find_spec("mesa"):
        models["Mesa"] = mesa_schelling
    runs = np.array([[run(side, seed) for run in models.values()] for seed in range(rounds)])
    for name, (setting_up, stepping, happy) in zip(models, np.median(runs, axis=0)):
        print(f"  {name}: set-up {setting_up:.4f} s, steps {stepping:.4f} s, {happy:.2%} happy")
    if "Mesa" in models:
        steps, whole = runs[..., 1], runs[..., :2].sum(axis=2)
        ratios = [np.median(times[:, 1] / times[:, 0]) for times in (steps, whole)]
        print(f"  Weft is {ratios[0]:.0f} times as fast in the steps, {ratios[1]:.0f} with set-up")


def main() -> None:
    parser = argparse.ArgumentParser(description="The Python package's benchmarks")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--side", type=int, default=200)
    parser.add_argument("--rows", type=int, default=100_000)
    options = parser.parse_args()
    compare_schelling(options.rounds, options.side)
    compare_kernels(options.rounds, options.rows)


if __name__ == "__main__":
    main()
