"""Schelling's model of segregation, from a table of districts to a plot.

A resident is unhappy if too few of its neighbours are of its own group. In each step the unhappy
move, one at a time and in random order, to any empty cell. The districts are made up.

usage: schelling.py [--districts FILE.csv] [--steps N] [--seed N] [--threads N] [--plot FILE.png]
"""

import argparse
import pathlib
from typing import Any

import numpy as np
import pandas as pd

import weft
from weft.kernel import Cells

EMPTY, MAJORITY, MINORITY = 0, 1, 2
OCCUPIED, GROUP = 0, 1  # The streams of the draws that settle the town.
MOST_CELLS = 10**8


def move(batch: weft.Batch, residents: weft.Array, town: Cells, draws: weft.Draws) -> None:
    for i in range(batch.count):
        resident = residents[i]
        attempt = 0
        while not resident.happy:
            cell = draws.below(batch.entities[i], attempt, town.size)
            attempt += 1
            if town[cell] == EMPTY:
                town[resident.cell] = EMPTY
                town[cell] = resident.group
                resident.cell = cell
                break


def look_around(
    batch: weft.Batch, residents: weft.Array, town: Cells, wanted: float, happy: Any
) -> None:
    height, width = town.shape
    for i in range(batch.count):
        resident = residents[i]
        y, x = divmod(resident.cell, width)
        alike = neighbours = -1  # The loops count the resident too.
        for row in range(max(y - 1, 0), min(y + 2, height)):
            for column in range(max(x - 1, 0), min(x + 2, width)):
                group = town[row * width + column]
                alike += group == resident.group
                neighbours += group != EMPTY
        resident.happy = alike / max(neighbours, 1) >= wanted
        happy.value += resident.happy


class Schelling:
    def __init__(
        self, groups: Any, wanted: float = 0.4, seed: int = 1, threads: int | None = None
    ) -> None:
        """`groups` is the map: EMPTY, MAJORITY or MINORITY for each cell."""
        cells = np.flatnonzero(groups)
        if not 0 < len(cells) < groups.size:
            raise ValueError("the town needs at least one resident and one empty cell")
        self.world = world = weft.World(seed=seed, threads=threads)
        resident = world.component("Resident", [("cell", "u4"), ("group", "u1"), ("happy", "?")])
        self.town = world.lattice("Town", "u1", groups.shape)
        self.happy = world.singleton("Happy", "i8")
        share = world.singleton("Wanted", "f8", wanted)

        self.town.write(groups)
        # Nobody moves in the first step, in which all look around.
        world.spawn({resident: {"cell": cells, "group": groups.flat[cells], "happy": True}})
        writes = weft.write(resident)
        world.add_kernel(move, writes, weft.write(self.town), weft.draws(), order="random")
        world.add_kernel(look_around, writes, self.town, share, weft.reduce(self.happy))
        world.step()

    def happy_share(self) -> float:
        return float(self.happy.read() / self.world.entity_count)


def read_districts(path: pathlib.Path) -> pd.DataFrame:
    whole, shares = ["x", "y", "width", "height"], ["occupied", "minority"]
    table = pd.read_csv(path).rename(columns=lambda name: name.strip().lower()).dropna(how="all")
    if missing := [name for name in whole + shares if name not in table]:
        raise ValueError(f"its first line must name the columns {missing}, with commas between")
    table = table[whole + shares].apply(pd.to_numeric, errors="coerce")
    good = table[shares].apply(lambda share: share.between(0, 1)).all(axis=1)
    good &= ((table[whole] >= 0) & (table[whole] % 1 == 0)).all(axis=1)
    if table.empty or not good.all():
        where = "it has no districts" if table.empty else f"district {good.idxmin() + 1} is wrong"
        raise ValueError(f"{where}: {whole} are whole numbers, and {shares} are from 0 to 1")
    if (table.x + table.width).max() * (table.y + table.height).max() > MOST_CELLS:
        raise ValueError(f"the town has over {MOST_CELLS} cells")
    return table.astype(dict.fromkeys(whole, int))


def settle(districts: pd.DataFrame, seed: int) -> Any:
    """The map. Each cell of a district is occupied, and by the minority, with its chances."""
    shape = (districts.y + districts.height).max(), (districts.x + districts.width).max()
    occupied, minority = np.zeros(shape), np.zeros(shape)
    for district in districts.itertuples():
        area = np.s_[
            district.y : district.y + district.height, district.x : district.x + district.width
        ]
        occupied[area], minority[area] = district.occupied, district.minority
    draws, cells = weft.Draws(seed), np.arange(occupied.size)
    groups = np.where(draws.uniform(cells, GROUP).reshape(shape) < minority, MINORITY, MAJORITY)
    return np.where(draws.uniform(cells, OCCUPIED).reshape(shape) < occupied, groups, EMPTY)


def plot(path: pathlib.Path, before: Any, after: Any, happy: pd.Series) -> None:
    from matplotlib.colors import ListedColormap
    from matplotlib.figure import Figure

    figure = Figure(figsize=(12, 3.2), layout="constrained")
    *maps, curve = figure.subplots(1, 3)
    colours = ListedColormap(["white", "#4477aa", "#ee7733"])
    for axes, groups, step in zip(maps, (before, after), (0, happy.index[-1])):
        axes.imshow(groups, cmap=colours, vmin=EMPTY, vmax=MINORITY, interpolation="nearest")
        axes.set(title=f"Step {step}", xticks=[], yticks=[])
    curve.plot(100 * happy)
    curve.set(title="Happy residents", xlabel="step", ylabel="%")
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description="Schelling's model of segregation")
    districts = pathlib.Path(__file__).with_name("districts.csv")
    parser.add_argument("--districts", type=pathlib.Path, default=districts)
    parser.add_argument("--steps", type=int, default=40)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--threads", type=int)
    parser.add_argument("--plot", type=pathlib.Path, default="weft-schelling.png")
    options = parser.parse_args()
    try:
        before = settle(read_districts(options.districts), options.seed)
        model = Schelling(before, seed=options.seed, threads=options.threads)
    except (OSError, ValueError) as error:
        parser.error(f"{options.districts}: {error}")

    happy = [model.happy_share()]
    for _ in range(options.steps):
        model.world.step()
        happy.append(model.happy_share())
    plot(options.plot, before, model.town.read(), pd.Series(happy))
    print(f"{model.world.entity_count} residents; happy: {happy[0]:.1%}, then {happy[-1]:.1%}")
    print(f"hash {model.world.hash():016x}; wrote {options.plot}")


if __name__ == "__main__":
    main()
