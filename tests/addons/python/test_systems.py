"""Python functions over whole columns."""

import signal

import numpy as np
import pytest

import weft


def test_a_function_gets_whole_columns_and_what_it_writes_is_stored(world):
    position = world.component("Position", [("x", "f8")], kind="split")
    speed, frozen = world.component("Speed", "f8"), world.component("Frozen")
    scale, total = world.singleton("Scale", "f8", 2), world.singleton("Total", "f8")
    soil = world.lattice("Soil", "i4", (2, 2))
    moving = world.spawn({position: None, speed: np.arange(3000)})
    still = world.create({position: None, speed: 1, frozen: None})
    seen = []

    def move(batch, p, v, scale, total, soil):
        seen.append((batch.count, batch.step, batch.time, batch.entities.tolist() == list(moving)))
        p["x"] += v * scale * batch.dt
        total += 1
        soil[1, 0] += 5

    terms = weft.write(position), speed, weft.without(frozen), scale
    world.add_system(move, *terms, weft.write(total), weft.write(soil))
    world.step(2, dt=0.25)
    assert seen == [(3000, 1, 0.25, True), (3000, 2, 0.5, True)]
    assert world.get(moving, position)["x"].tolist() == list(range(3000))
    assert world.get(still, position)["x"] == 0 and total.read() == 2
    assert soil.read().tolist() == [[0, 0], [10, 0]]


def test_it_may_spawn_and_destroy_and_its_writes_still_reach_their_entities(world):
    energy = world.component("Energy", "i4")
    ids = world.spawn({energy: [1, 5, 1, 7]})

    def live(batch, left):
        left -= 1
        world.destroy(batch.entities[left == 0])
        world.spawn({energy: [100, 200]})

    world.add_system(live, weft.write(energy))
    world.step()
    assert world.get(ids[[1, 3]], energy).tolist() == [4, 6]
    assert sorted(world.query(energy).read(energy)) == [4, 6, 100, 200]


def test_a_written_buffer_may_change_its_length(world):
    route = world.component("Route", "u2", kind="buffer")
    ids = world.spawn({route: [[1, 2], [3]]})

    def advance(batch, routes):
        routes[:] = [row[1:] for row in routes]

    world.add_system(advance, weft.write(route))
    world.step()
    assert [row.tolist() for row in world.get(ids, route)] == [[2], []]


def test_its_exception_comes_out_of_the_step_and_its_writes_are_dropped(world):
    energy = world.component("Energy", "i4")
    one, ran = world.create({energy: 1}), []

    def fail(batch, left):
        left += 1
        raise ZeroDivisionError("mine")

    world.add_system(fail, weft.write(energy))
    world.add_system(lambda batch: ran.append(world.get(one, energy)))
    with pytest.raises(ZeroDivisionError, match="mine") as raised:
        world.step(5)
    assert raised.traceback[-1].name == "fail" and ran == [1] and world.steps == 1


def test_an_error_that_it_catches_does_not_fail_the_step(world):
    knows, (one, dead) = world.link("Knows"), world.spawn([], 2)
    world.destroy(dead)

    def careful(batch):
        with pytest.raises(weft.MissingError):
            knows.set(one, dead)

    world.add_system(careful)
    world.step()
    assert world.steps == 1


def test_a_change_that_its_copy_would_undo_is_refused(world):
    energy, wolf = world.component("Energy", "i4"), world.component("Wolf")
    total = world.singleton("Total", "i4")
    mine, other = world.create([energy, wolf]), world.create(energy)

    def hunt(batch, left, written):
        world.set(other, energy, 5)
        for undone in (lambda: world.set(mine, energy, 1), lambda: total.write(1)):
            with pytest.raises(weft.StateError, match="change its argument"):
                undone()

    world.add_system(hunt, weft.write(energy), wolf, weft.write(total))
    world.step()
    assert world.get([mine, other], energy).tolist() == [0, 5]


def test_one_column_that_is_refused_keeps_all_from_being_stored(world):
    energy, route = world.component("Energy", "i4"), world.component("Route", "u1", kind="buffer")
    one = world.create([energy, route])

    def overfill(batch, left, routes):
        left += 10
        routes[0] = [300]

    world.add_system(overfill, weft.write(energy), weft.write(route))
    with pytest.raises(weft.ArgumentError, match="300"):
        world.step()
    assert world.get(one, energy) == 0


def test_a_length_is_not_taken_for_a_count_of_steps(world):
    with pytest.raises(weft.ArgumentError, match="give dt="):
        world.step(1 / 60)


def test_a_column_that_it_only_reads_cannot_be_written(world):
    energy = world.component("Energy", "i4")
    world.create([energy])
    world.add_system(lambda batch, left: left.fill(3), energy)
    with pytest.raises(ValueError, match="read-only"):
        world.step()


def test_an_interrupt_that_comes_during_a_kernel_stops_the_steps():
    source = "#include <signal.h>\nvoid stop(weft_batch *b) { if (b->step == 3) raise(SIGINT); }"
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    with weft.World(threads=1) as alone:  # whose kernels run on the thread that takes signals
        alone.add_kernel(weft.compile_c(source).stop, order="once")
        alone.add_system(lambda batch: None)
        with pytest.raises(KeyboardInterrupt):
            alone.step(100)
        signal.signal(signal.SIGINT, usual)
        assert alone.steps == 3


@pytest.mark.parametrize("presses, stored", [(1, 3), (2, 2)])
def test_an_interrupt_lets_the_step_end_unless_it_is_repeated(world, presses, stored):
    def count(batch, total):
        for _ in range(presses if batch.step == 3 else 0):
            signal.raise_signal(signal.SIGINT)
        total += 1

    total = world.singleton("Total", "i4")
    world.add_system(count, weft.write(total))
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        world.step(100)
    assert signal.signal(signal.SIGINT, usual) is signal.default_int_handler
    assert (world.steps, total.read()) == (3, stored)


def test_phases_intervals_and_switches_decide_when_it_runs():
    runs = []
    with weft.World(threads=1, dt=0.5) as world:
        world.add_system(lambda batch: runs.append("late"), phase="late", every=2)
        ticks = world.add_system(lambda batch: runs.append(batch.tick), phase="fixed")
        world.step(2, dt=1)
        ticks.enable(False)
        world.step(2)
        assert runs == [1, 2, 3, 4, "late", "late"] and world.time == 3
        assert "ms/step" in world.profile(steps=2)


def test_a_mistake_in_its_terms_is_refused_when_it_is_added(world):
    energy = world.component("Energy", "i4")
    with pytest.raises(weft.ArgumentError, match="must take 2: the batch, the column Energy"):
        world.add_system(lambda batch: None, energy)
    with pytest.raises(weft.ArgumentError, match="for kernels"):
        world.add_system(lambda batch, dies: None, weft.deaths())
    with pytest.raises(weft.ArgumentError, match="choose from 'early'"):
        world.add_system(lambda batch: None, phase="soon")
    with pytest.raises(weft.ArgumentError, match="expected a component or a term"):
        world.add_system(lambda batch, left: None, "Energy")
