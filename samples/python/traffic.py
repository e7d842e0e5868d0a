"""Traffic in a made-up town, with lanes, lights and routes, and what happens if a bridge closes.

Cars follow Nagel and Schreckenberg's rules. A cell is 7.5 m of a lane, and a step is one second.
"""

import argparse
from collections.abc import Sequence
from typing import Any

import numba
import numpy as np
import pandas as pd

import weft
from weft.kernel import Cells, Claims, DeferredComponent, Occupants, Scatter

DEPART, LANE, CHANGE, DAWDLE = range(4)  # Each use of chance has a stream of its own.
GREEN = 20  # The steps between changes of the lights.

# A one-way road joins two junctions. Its cells are numbered from `first`, lane after lane.
ROAD = [(name, "i4") for name in ("start", "end", "first", "lanes", "length", "limit")]
ROAD += [("lights", "?"), ("red", "?")]
# A car is on `road`, with `left` cells between it and `junction`. Before it enters it has NO_CELL.
CAR = [("cell", "u4")] + [(name, "i4") for name in ("road", "lane", "left", "junction", "speed")]
TRIP = [(name, "i4") for name in ("origin", "destination", "departed", "arrived")]


@numba.njit(boundscheck=True)  # type: ignore[misc]
def free(here: Occupants, first: int, most: int) -> int:
    """How many cells in a row are empty, from `first` on, up to `most`."""
    count = 0
    while count < most and len(here[first + count]) == 0:
        count += 1
    return count


def change_lane(
    batch: weft.Batch, cars: weft.Array, roads: Cells, here: Occupants, draws: weft.Draws
) -> None:
    side = 1 if batch.step % 2 else -1  # All look the same way, so no two want one cell.
    for i in range(batch.count):
        car, road = cars[i], roads[cars[i].road]
        if car.cell == weft.NO_CELL or not 0 <= car.lane + side < road.lanes:
            continue
        beside = car.cell + side * road.length
        ahead, behind = min(car.speed + 1, car.left), min(road.limit, road.length - 1 - car.left)
        better = free(here, beside + 1, ahead) > free(here, car.cell + 1, ahead)
        safe = free(here, beside - behind, behind + 1) > behind
        if better and safe and draws.uniform(batch.entities[i], CHANGE) < 0.8:
            car.cell = beside
            car.lane += side


def choose_speed(
    batch: weft.Batch,
    cars: weft.Array,
    trips: weft.Array,
    roads: Cells,
    signs: Cells,
    here: Occupants,
    dawdle: float,
    draws: weft.Draws,
    claims: Claims,
) -> None:
    for i in range(batch.count):
        car, road, entity = cars[i], roads[cars[i].road], batch.entities[i]
        waiting, last = car.cell == weft.NO_CELL, car.junction == trips[i].destination
        onward = roads[signs[car.junction, trips[i].destination]]
        if waiting:
            car.lane = draws.below(entity, LANE, onward.lanes)
        entry = onward.first + min(car.lane, onward.lanes - 1) * onward.length

        wanted = 1 if waiting else min(car.speed + 1, road.limit)
        car.speed = free(here, car.cell + 1, min(wanted, car.left))
        if car.speed == car.left:  # Nothing is in the way before the junction.
            if last:
                car.speed = wanted
            elif waiting or not road.red:
                car.speed += free(here, entry, min(wanted - car.left, onward.length))
        if car.speed > 0 and draws.uniform(entity, DAWDLE) < dawdle:
            car.speed -= 1
        if car.speed > car.left and not last:
            claims.targets[i] = entry
            claims.priorities[i] = waiting  # The lowest wins, so new cars give way.


def move(
    batch: weft.Batch,
    cars: weft.Array,
    trips: weft.Array,
    rank: weft.Array,
    roads: Cells,
    signs: Cells,
    flow: Scatter,
    gone: DeferredComponent,
) -> None:
    for i in range(batch.count):
        car, trip = cars[i], trips[i]
        if car.speed > car.left and car.junction == trip.destination:
            trip.arrived = batch.step
            gone.remove(batch.entities[i])  # It is no longer a Car, but keeps its Trip.
        elif rank[i] == 0:
            car.road = signs[car.junction, trip.destination]
            road, at = roads[car.road], car.speed - car.left - 1
            car.junction, car.lane = road.end, min(car.lane, road.lanes - 1)
            car.cell, car.left = road.first + car.lane * road.length + at, road.length - 1 - at
            flow.put(car.road, 1)
        else:
            car.speed = min(car.speed, car.left)  # One that lost its claim stops at the line.
            car.cell += car.speed
            car.left -= car.speed


def switch_lights(batch: weft.Batch, roads: Any) -> None:
    roads.red ^= roads.lights


def signposts(roads: pd.DataFrame, junctions: int) -> Any:
    """The first road of the quickest route from each junction to each, by Floyd and Warshall."""
    time, first = np.full((junctions, junctions), np.inf), np.zeros((junctions, junctions), int)
    np.fill_diagonal(time, 0)
    for road in roads.itertuples():
        if road.length / road.limit < time[road.start, road.end]:
            time[road.start, road.end] = road.length / road.limit
            first[road.start, road.end] = road.Index
    for via in range(junctions):
        detour = time[:, [via]] + time[[via], :]
        first, time = np.where(detour < time, first[:, [via]], first), np.minimum(detour, time)
    if np.isinf(time).any():
        raise ValueError(
            "no route leads from junction %d to %d" % (*np.argwhere(np.isinf(time))[0],)
        )
    return first


class Traffic:
    """`demand` has an origin, a destination, and the chance that a car sets off in a step."""

    def __init__(
        self,
        roads: pd.DataFrame,
        demand: pd.DataFrame,
        dawdle: float = 0.2,
        seed: int = 1,
        **how: Any,
    ) -> None:
        self.world = world = weft.World(seed=seed, **how)
        self.car, self.trip = world.component("Car", CAR), world.component("Trip", TRIP)
        self.rank = world.component("Rank", "u4")
        pair = world.component(
            "Demand", [("origin", "i4"), ("destination", "i4"), ("chance", "f8")]
        )
        self.roads = world.lattice("Roads", ROAD, len(roads))
        self.flow = world.lattice("Flow", "i4", len(roads))  # The cars that have entered each road.
        self.signs = signs = world.lattice("Signs", "i4", (int(roads.end.max()) + 1,) * 2)
        slows = world.singleton("Dawdle", "f8", dawdle)

        cells = roads.lanes * roads.length
        self.roads.write(roads.assign(first=cells.cumsum() - cells))
        self.route()
        world.spawn({pair: demand})

        cars, trips = weft.write(self.car), weft.write(self.trip)
        here, draws = weft.occupants(self.car, "cell"), weft.draws()
        claims, flow = weft.claim(self.rank, shuffle=True), weft.scatter(self.flow)
        world.add_system(switch_lights, weft.write(self.roads), every=GREEN)
        world.add_system(self.depart, pair, draws)
        world.add_kernel(change_lane, cars, self.roads, here, draws)
        world.add_kernel(
            choose_speed, cars, self.trip, self.roads, signs, here, slows, draws, claims
        )
        world.add_kernel(
            move, cars, trips, self.rank, self.roads, signs, flow, weft.defer(self.car)
        )

    def depart(self, batch: weft.Batch, demand: Any, draws: weft.Draws) -> None:
        new = demand[draws.uniform(batch.entities, DEPART) < demand.chance]
        car = {"cell": weft.NO_CELL, "junction": new.origin}
        trip = {"origin": new.origin, "destination": new.destination, "departed": batch.step}
        self.world.spawn({self.car: car, self.trip: trip, self.rank: None})

    def route(self, closed: Sequence[int] = ()) -> None:
        """Sends all cars round the closed roads. Those that are on one drive to its end."""
        roads = self.roads.table().drop(list(closed))
        self.signs.write(signposts(roads, self.signs.shape[0]))

    def trips(self) -> pd.DataFrame:
        """The finished ones."""
        trips = self.world.table(self.trip, weft.without(self.car))
        return trips.assign(seconds=trips.arrived - trips.departed)


def town() -> tuple[pd.DataFrame, pd.DataFrame]:
    """Roads and demand. Junction 5 x + y is at (x, y), and a river runs between x = 2 and 3."""
    rows = []
    for x, y in np.ndindex(6, 5):
        for east, north in (1, 0), (-1, 0), (0, 1), (0, -1):
            to_x, to_y = x + east, y + north
            if 0 <= to_x < 6 and 0 <= to_y < 5 and not ({x, to_x} == {2, 3} and y % 2):
                lanes, limit = (3, 4) if y == to_y == 2 else (2, 3)  # An avenue, with lights.
                lights, red = to_y == 2, to_y == 2 and north != 0
                rows.append((5 * x + y, 5 * to_x + to_y, lanes, 30, limit, lights, red))
    roads = pd.DataFrame(rows, columns="start end lanes length limit lights red".split())
    pairs = [(a, b, 0.005) for a, b in np.ndindex(30, 30) if a != b]
    return roads, pd.DataFrame(pairs, columns=["origin", "destination", "chance"])


def plot(path: str, roads: pd.DataFrame, flows: pd.DataFrame, times: pd.DataFrame) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(12, 3.4), layout="constrained")
    *maps, curves = figure.subplots(1, 3)
    for axes, case, colour in zip(maps, flows, ("C0", "C1")):
        axes.axvspan(2.3, 2.7, color="#dcecf5")
        for start, end, cars in zip(roads.start, roads.end, flows[case]):
            axes.plot(*np.divmod([start, end], 5), color=colour, lw=9 * cars / flows.max().max())
        axes.set(title=f"Flow, {case}", xticks=[], yticks=[], aspect="equal")
    times.plot(ax=curves, title="Mean travel time", xlabel="minute of arrival", ylabel="seconds")
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description="Traffic in a town whose middle bridge closes")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--threads", type=int)
    parser.add_argument("--plot", default="weft-traffic.png")
    options = parser.parse_args()
    roads, demand = town()
    model = Traffic(roads, demand, seed=options.seed, threads=options.threads)
    model.world.step(600)

    # Flows, trips and signs are all in the world, so a snapshot takes them back too.
    start, flow_before = model.world.snapshot(), model.flow.read()
    bridge = roads.index[roads.start.isin([12, 17]) & roads.end.isin([12, 17])]
    flows, times = {}, {}
    for case, closed in ("bridge open", []), ("bridge closed", bridge):
        model.world.restore(start)
        model.route(closed)
        model.world.step(900)
        trips = model.trips()
        flows[case] = model.flow.read() - flow_before
        times[case] = trips.groupby((trips.arrived + 59) // 60).seconds.mean()
        seconds = trips.seconds[trips.arrived > 600]
        print(f"{case}: {len(seconds)} trips of {seconds.mean():.0f} s on average")
    plot(options.plot, roads, pd.DataFrame(flows), pd.DataFrame(times))
    print(f"hash {model.world.hash():016x}; wrote {options.plot}")


if __name__ == "__main__":
    main()
