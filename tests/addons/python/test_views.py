"""Views with no copy, and that none reaches memory that has been freed."""

import copy
import gc
import multiprocessing
import threading

import numpy as np
import pytest

import weft

XY = [("x", "f4"), ("y", "f4")]


@pytest.fixture
def position(world):
    made = world.component("Position", XY)
    world.spawn({made: (np.arange(2500), 1)})
    return made


def test_a_view_is_the_worlds_own_memory(world, position):
    before, query = world.hash(), world.query(weft.write(position))
    runs = query.views()
    assert [len(run) for run, in runs] == [1024, 1024, 452]
    for (run,) in runs:
        run["x"] += run["y"]
        run[0]["y"] = 7
    assert query.read(position)["x"].tolist() == list(range(1, 2501))
    assert query.read(position)["y"][1024] == 7
    assert np.shares_memory(runs[1][0], query.views()[1][0])
    assert world.hash() != before


def test_a_view_computes_as_an_array_does(world, position):
    x = world.query(position).views()[0][0]["x"]
    assert x.shape == (1024,) and x.dtype == "f4" and x.sum() == np.sum(x) == 523776
    assert (x[x > 1021] * 2).tolist() == [2044, 2046] and list(x[:2]) == [0, 1]
    kept = [x.copy(), np.array(x), np.concatenate([x]), copy.deepcopy(x), x + 0]
    world.step()
    assert all(type(array) is np.ndarray and array[5] == 5 for array in kept)


def test_a_view_that_is_read_cannot_be_written(world, position):
    (run,) = world.query(position).views()[0]
    with pytest.raises(ValueError, match="read-only"):
        run["x"] = 0
    with pytest.raises(ValueError):
        run.setflags(write=True)
    with pytest.raises(ValueError, match="read-only"):
        np.add.at(run.x, [1], 5)


def test_numpys_functions_and_attributes_reach_a_view(world, position):
    (run,) = world.query(weft.write(position)).views()[0]
    np.cumsum(run.y, out=run.x)
    np.copyto(np.split(run.y, 2)[0], 5)
    run.x += 1
    world.step()
    assert world.query(position).read(position)[[511, 512]].tolist() == [(513, 5), (514, 1)]


def test_a_view_can_be_given_to_a_call_that_ends_it(world, position):
    soil = world.lattice("Soil", "f4", (32, 32))
    copies = world.spawn({position: world.query(position).views()[1][0]})
    soil.write(world.query(position).views()[0][0]["x"].reshape(32, 32))
    assert world.get(copies[1], position)["x"] == 1025 and soil.read()[1, 1] == 33


def test_lanes_and_absent_columns_have_views_too(world):
    body = world.component("Body", [("mass", "f8"), ("v", "f4", 3)], kind="split")
    extra = world.component("Extra", "u1")
    world.spawn({body: {"mass": [1, 2], "v": [[1, 2, 3], [4, 5, 6]]}})
    query = world.query(weft.write(body), weft.read(extra, optional=True))
    [(lanes, absent)] = query.views()
    lanes["v"][:, 2] *= lanes["mass"].astype("f4")
    assert absent is None and query.read(body)["v"].tolist() == [[1, 2, 3], [4, 5, 12]]


CHANGES = {
    "step": lambda world, position: world.step(),
    "spawn": lambda world, position: world.spawn([position], 5000),
    "destroy": lambda world, position: world.query(position).destroy(),
    "add": lambda world, position: world.query(position).add(world.component("Tag")),
    "hash": lambda world, position: world.hash(),
    "snapshot": lambda world, position: world.snapshot(),
    "lattice": lambda world, position: world.lattice("Soil", "f4", 99),
}


@pytest.mark.parametrize("change", [*CHANGES.values(), lambda world, position: world.close()])
def test_a_change_ends_a_view_and_all_that_came_from_it(world, position, change):
    soil = world.lattice("Soil", "f4", (4, 4))
    (run,), cells = world.query(weft.write(position)).views()[0], soil.view(write=True)
    derived = [run, run["x"][::2], run[3], run.reshape(2, -1), cells.T, next(iter(cells))]
    method = run["x"].sum
    change(world, position)
    for view in derived:
        with pytest.raises(weft.ViewError, match="has ended"):
            np.asarray(view)
    with pytest.raises(weft.ViewError, match="has ended"):
        method()


@pytest.mark.parametrize("change", CHANGES.values())
@pytest.mark.parametrize("escape", [np.asarray, lambda v: np.asarray(v)[5:], lambda v: v.flat])
def test_an_array_of_the_worlds_memory_holds_the_world_still(world, position, change, escape):
    held = escape(world.query(position).views()[0][0]["x"])
    with pytest.raises(weft.ViewError, match="delete the array"):
        change(world, position)
    assert held[-1] == 1023 and world.steps == 0 and world.entity_count == 2500
    del held
    change(world, position)


def test_an_array_keeps_the_memory_of_a_closed_world():
    world = weft.World(threads=2)
    soil = world.lattice("Soil", "f8", 4_000_000, default=3)
    held = np.asarray(soil.view())
    world.close()
    with pytest.raises(weft.StateError, match="closed"):
        soil.read()
    del world, soil
    gc.collect()
    with weft.World(threads=1) as other:
        other.lattice("Soil", "f8", 4_000_000, default=4)
        assert (held == 3).all()


def test_a_write_through_a_view_of_a_lattice_is_undone_by_a_restore(world):
    soil = world.lattice("Soil", "u1", (100, 100))
    snapshot = world.snapshot()
    soil.view(write=True)[50, 60] = 9
    assert soil.read().flat[5060] == 9
    world.restore(snapshot)
    assert not soil.read().any()


def test_a_system_gets_no_view_and_cannot_close_its_world(world, position):
    for misuse in (world.query(position).views, world.close, world.step):
        system = world.add_system(lambda batch, misuse=misuse: misuse())
        with pytest.raises(weft.StateError):
            world.step()
        system.remove()


def test_threads_take_turns_with_one_world(world, position):
    def work():
        for _ in range(50):
            world.destroy(world.spawn([position], 300)[1:])
            world.step()
            world.query(position).read(position)

    threads = [threading.Thread(target=work) for _ in range(4)]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    assert world.entity_count == 2700 and world.steps == 200


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_is_refused_and_does_not_hang(world):
    def child():
        with pytest.raises(weft.StateError, match="process"):
            world.step()
        world.close()

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join(60)
    assert process.exitcode == 0


def test_a_world_that_is_dropped_stops_its_threads():
    def threads():
        with open("/proc/self/status") as status:
            return int(next(line for line in status if line.startswith("Threads:")).split()[1])

    def make():
        world = weft.World(threads=9)
        world.add_system(lambda batch: world.entity_count)  # a cycle
        world.step()
        return threads()

    gc.collect()
    with_world = make()
    gc.collect()
    assert threads() <= with_world - 7  # The last may still be leaving.
