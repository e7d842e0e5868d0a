"""The traffic sample, against conservation, arithmetic and a result from theory."""

import importlib.util
import itertools
import pathlib
import sys

import numpy as np
import pandas as pd
import pytest

import weft

SAMPLE = pathlib.Path(__file__).parents[3] / "samples/python/traffic.py"


@pytest.fixture(scope="module")
def traffic():
    spec = importlib.util.spec_from_file_location("traffic", SAMPLE)
    module = sys.modules["traffic"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def two_way(*streets, lanes=1, limit=3):
    """Each street is (a, b, length). Road 2 n is street n from a to b, and the next goes back."""
    rows = [row for a, b, length in streets for row in ((a, b, length), (b, a, length))]
    roads = pd.DataFrame(rows, columns=["start", "end", "length"])
    return roads.assign(lanes=lanes, limit=limit, lights=False, red=False)


def demand(*rows):
    return pd.DataFrame(rows, columns=["origin", "destination", "chance"])


def send(model, origin, destination, **place):
    """One car, which departs in the next step."""
    car = {"cell": weft.NO_CELL, "junction": origin} | place
    trip = {"origin": origin, "destination": destination, "departed": model.world.steps + 1}
    return model.world.create({model.car: car, model.trip: trip, model.rank: None})


def free_flow_seconds(cells, limit):
    """A car enters at speed 1, and gains 1 in each step."""
    covered = itertools.accumulate(min(speed, limit) for speed in itertools.count(2))
    return next(seconds for seconds, far in enumerate(covered, 1) if far >= cells)


@pytest.mark.parametrize("limit", [1, 3, 5])
def test_a_lone_car_takes_the_free_flow_time_of_the_quickest_open_route(traffic, limit):
    roads = two_way((0, 1, 20), (1, 2, 23), (0, 2, 70), limit=limit)
    model = traffic.Traffic(roads, demand(), dawdle=0)
    for closed in [], [2]:
        model.route(closed)
        send(model, 0, 2)
        model.world.step(75)
    expected = [free_flow_seconds(cells, limit) for cells in (43, 70)]
    assert model.trips().sort_values("departed").seconds.tolist() == expected
    assert model.flow.read().tolist() == [1, 0, 1, 0, 1, 0]


def test_a_closure_that_cuts_the_network_is_refused(traffic):
    model = traffic.Traffic(two_way((0, 1, 20), (1, 2, 20)), demand())
    before = model.world.hash()
    with pytest.raises(ValueError, match="from junction 0 to 2"):
        model.route([2])
    assert model.world.hash() == before


def test_a_car_waits_at_a_red_light_until_it_changes(traffic):
    roads = two_way((0, 1, 10), (1, 2, 30))
    roads.loc[0, ["lights", "red"]] = True
    model = traffic.Traffic(roads, demand(), dawdle=0)
    send(model, 0, 2)
    model.world.step(60)
    assert model.trips().arrived.tolist() == [traffic.GREEN + free_flow_seconds(30, 3)]


def test_a_new_car_gives_way_to_one_on_the_road(traffic):
    for seed in range(8):
        model = traffic.Traffic(two_way((0, 1, 10), (1, 2, 30)), demand(), dawdle=0, seed=seed)
        cars = [send(model, 1, 2), send(model, 0, 2, cell=9, junction=1)]
        model.world.step()
        assert model.world.get(cars, model.car)["cell"].tolist() == [weft.NO_CELL, 20]


def test_a_queue_at_a_red_light_spreads_to_the_other_lane(traffic):
    roads = two_way((0, 1, 30), (1, 2, 30), lanes=2).assign(red=True)
    model = traffic.Traffic(roads, demand(), dawdle=0)
    cars = [send(model, 0, 2, cell=29 - left, left=left, junction=1) for left in (0, 10)]
    model.world.step(30)
    assert model.world.get(cars, model.car)["cell"].tolist() == [29, 59]


def test_a_full_lane_carries_the_flow_that_theory_gives(traffic):
    # At a limit of 1 the rules are the exclusion process with parallel update. Its greatest flow is
    # (1 - sqrt(dawdle)) / 2 on a long road.
    model = traffic.Traffic(two_way((0, 1, 100), limit=1), demand((0, 1, 0.4)), dawdle=0.25)
    model.world.step(2500)
    assert (model.trips().arrived > 500).sum() / 2000 == pytest.approx(0.25, abs=0.015)


def test_in_a_jam_no_cell_is_shared_and_no_car_is_lost(traffic):
    roads, pairs = traffic.town()
    pairs = pairs[::23].assign(chance=1)
    model = traffic.Traffic(roads, pairs, threads=4, mode="eager")
    ends = np.cumsum((roads.lanes * roads.length).to_numpy())
    for step in range(1, 201):
        model.world.step()
        cars = model.world.query(model.car).read(model.car)
        driving = cars[cars["cell"] != weft.NO_CELL]
        assert len(np.unique(driving["cell"])) == len(driving)
        assert (np.searchsorted(ends, driving["cell"], "right") == driving["road"]).all()
        assert (driving["speed"] <= roads.limit.max()).all()
    trips, every = model.trips(), model.world.table(model.trip)
    assert len(driving) > 1024 and len(trips) > 100
    assert len(cars) + len(trips) == step * len(pairs)

    # Each car that came to a junction, from a road or new, has left it or is still before it.
    def at(junctions, cars=None):
        return np.bincount(junctions, cars, minlength=30)

    came = at(roads.end, model.flow.read()) + at(every.origin)
    left = at(roads.start, model.flow.read()) + at(trips.destination)
    assert (came - left == at(cars["junction"])).all()


def test_threads_and_a_snapshot_give_the_same_bits(traffic):
    roads, pairs = traffic.town()
    pairs = pairs.assign(chance=0.04)
    one = traffic.Traffic(roads, pairs, mode="serial")
    four = traffic.Traffic(roads, pairs, threads=4, mode="eager")
    one.world.step(150)
    four.world.step(100)
    start = four.world.snapshot()
    four.route(closed=[four.flow.read().argmax()])
    four.world.step(50)
    assert four.world.hash() != one.world.hash()
    four.world.restore(start)
    four.world.step(50)
    assert len(one.world.query(one.car)) > 2048
    assert four.world.hash() == one.world.hash(), four.world.diff(one.world)


def test_the_sample_draws_its_plot(traffic, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["traffic.py", "--plot", str(tmp_path / "town.png")])
    traffic.main()
    assert "bridge closed" in capsys.readouterr().out
    assert (tmp_path / "town.png").read_bytes().startswith(b"\x89PNG")
