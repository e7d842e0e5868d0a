"""Kernels in C, and those that Numba compiles."""

import ctypes

import numba
import numpy as np
import pytest

import weft

XY = [("x", "f4"), ("y", "f4")]
ROWS = 5000

MOVE = """
void move(weft_batch *b) {
    Position *p = WEFT_COLUMN(b, Position, 0);
    const Speed *v = WEFT_CONST_COLUMN(b, Speed, 1);
    for (uint32_t i = 0; i < b->count; i++) p[i].x += v[i] * b->dt;
}"""


def move(batch, p, v):
    for i in range(batch.count):
        p[i].x += v[i] * batch.dt


def move_lanes(batch, p, v):
    p.x[:] += v * batch.dt


def raw_cfunc():
    column = ctypes.CDLL(weft.library_path()).weft_batch_column
    column.restype = ctypes.POINTER(ctypes.c_float)
    column.argtypes = [ctypes.c_void_p, ctypes.c_uint32, ctypes.c_size_t, ctypes.c_bool]

    @numba.cfunc("void(voidptr)")
    def raw(batch):
        count = numba.carray(batch, 1, np.uint32)[0]
        p = numba.carray(column(batch, 0, 8, True), (count, 2))
        p[:, 0] += numba.carray(column(batch, 1, 4, False), count) * np.float32(0.1)

    return raw


@pytest.mark.parametrize("way", ["numba", "lanes", "njit", "cfunc", "c"])
def test_every_kind_of_kernel_gives_the_bits_that_numpy_does(world, way):
    position = world.component("Position", XY, kind="split" if way == "lanes" else "plain")
    speed = world.component("Speed", "f4")
    speeds = np.random.default_rng(1).normal(size=ROWS).astype("f4")
    world.spawn({position: (1, 2), speed: speeds})
    kernel = {
        "numba": lambda: move,
        "lanes": lambda: move_lanes,
        "njit": lambda: numba.njit(move),
        "cfunc": raw_cfunc,
        "c": lambda: weft.compile_c(MOVE, position, speed).move,
    }[way]()
    world.add_kernel(kernel, weft.write(position), speed)
    world.step(dt=0.1)
    moved = world.query(position).read(position)
    assert np.array_equal(moved["x"], 1 + speeds * np.float32(0.1)) and (moved["y"] == 2).all()


def test_two_batches_run_at_once_and_neither_holds_the_gil(world):
    kernels = weft.compile_c(
        """
        #include <stdatomic.h>
        #include <time.h>
        int PyGILState_Check(void);
        atomic_int inside, met, held;
        void meet(weft_batch *b) {
            held += PyGILState_Check();
            inside++;
            for (time_t end = time(NULL) + 30; inside < 2 && time(NULL) < end;) continue;
            met += inside >= 2;
        }"""
    )
    tag = world.component("Tag")
    world.spawn([tag], 2048)
    world.add_kernel(kernels.meet, tag)
    world.step()
    assert [ctypes.c_int.in_dll(kernels, name).value for name in ("met", "held")] == [2, 0]


def test_a_c_program_can_set_up_the_world(world):
    program = weft.compile_c(
        """
        typedef struct { uint8_t age; weft_entity friend; } Person;
        static void age(weft_batch *b) {
            for (uint32_t i = 0; i < b->count; i++) WEFT_COLUMN(b, Person, 0)[i].age++;
        }
        void set_up(weft_world *world) {
            weft_component person = WEFT_COMPONENT(world, Person, .defaults = &(Person){20},
                .fields = {WEFT_FIELD(Person, age, WEFT_U8),
                           WEFT_FIELD(Person, friend, WEFT_ENTITY)});
            weft_system_add(world, &(weft_system_desc){.terms = {WEFT_WRITE(person)}, .each = age});
        }
        void go_wrong(weft_world *world) { weft_destroy(world, WEFT_NO_ENTITY); }"""
    )
    world.call(program.set_up)
    person = world.components["Person"]
    one = world.create({person: {"friend": 77}})
    world.step()
    assert world.get(one, person).item() == (21, 77)
    with pytest.raises(weft.MissingError, match="weft_destroy"):
        world.call(program.go_wrong)


def test_a_helper_in_c_may_have_the_name_of_a_function_of_the_c_library(world):
    source = """
        double gamma(double x) { return x + 1; }
        void grow(weft_batch *b) { *WEFT_COLUMN(b, Mass, 0) = gamma(*WEFT_COLUMN(b, Mass, 0)); }"""
    mass = world.component("Mass", "f8")
    one = world.create({mass: 3})
    world.add_kernel(weft.compile_c(source, mass).grow, weft.write(mass))
    world.step()
    assert world.get(one, mass) == 4


def test_mistakes_in_c_are_exceptions(world):
    position, speed = world.component("Position", XY), world.component("Speed", "f4")
    with pytest.raises(weft.ArgumentError, match="source:1"):
        weft.compile_c("void f(weft_batch *b) { missing(); }")
    with pytest.raises(weft.ArgumentError, match="undefined symbol: missing"):
        weft.compile_c("void missing(void); void f(weft_batch *b) { missing(); }")
    world.create([position, speed])
    world.add_kernel(weft.compile_c(MOVE, position, speed).move, position, speed)
    with pytest.raises(weft.KernelError, match="move.*writes Position"):
        world.step()


def test_a_kernels_exception_fails_the_step(world):
    def overrun(batch, speed):
        if batch.step == 1:
            speed[batch.count] = 1
        elif batch.step == 2:
            raise ValueError("too fast")

    speed = world.component("Speed", "f4")
    world.spawn([speed], ROWS)
    world.add_kernel(overrun, weft.write(speed))
    for message in ("overrun.*IndexError", "overrun.*ValueError.*too fast"):
        with pytest.raises(weft.KernelError, match=message):
            world.step()
    world.step()


def assign_attribute(batch, value):
    value[0].x = 1


def assign_item(batch, value):
    value[0]["x"] = 1


def assign_field(batch, value):
    value.x[0] = 1


def assign_row(batch, value):
    value[0] = value[1]


def assign_element(batch, value):
    value[0].a[1] = 5


@pytest.mark.parametrize(
    "kernel", [assign_attribute, assign_item, assign_field, assign_row, assign_element]
)
def test_a_write_to_what_is_declared_as_read_does_not_compile(world, kernel):
    with pytest.raises(weft.ArgumentError, match="cannot compile"):
        world.add_kernel(kernel, world.component("Position", [*XY, ("a", "f4", 2)]))


def test_a_failed_compilation_names_the_cause_the_line_and_the_arguments(world):
    def misspelt(batch, position, draws):
        position[0].x = position[0].z

    def no_stream(batch, position, draws):
        position[0].x = draws.uniform(batch.entities[0])

    def in_place(batch, speed):
        speed += 1

    with pytest.raises(weft.ArgumentError, match="declared as read"):
        world.add_kernel(in_place, world.component("Speed", "f4"))
    position = world.component("Position", XY)
    for kernel, cause in ((misspelt, "no field 'z'"), (no_stream, "stream")):
        with pytest.raises(weft.ArgumentError) as raised:
            world.add_kernel(kernel, weft.write(position), weft.draws())
        text = str(raised.value)
        assert cause in text and text.count("\n") < 10
        assert "position is the column Position (x, y)" in text
    assert f"at line {no_stream.__code__.co_firstlineno + 1}:" in text


def test_an_array_in_a_record_that_is_read_can_be_read(world):
    def total(batch, out, body):
        for i in range(batch.count):
            out[i] = body[i].v.sum() + body[i].v[1] + body.v[i, 0]

    out, body = world.component("Out", "f4"), world.component("Body", [("v", "f4", 3)])
    one = world.create({out: None, body: {"v": [1, 2, 4]}})
    world.add_kernel(total, weft.write(out), body)
    world.step()
    assert world.get(one, out) == 10


def test_a_cell_is_written_only_where_that_marks_it(world):
    with pytest.raises(weft.ArgumentError, match="edit"):
        world.add_kernel(assign_attribute, weft.write(world.lattice("Soil", XY, 4)), order="once")


def test_columns_of_every_kind_and_singletons_reach_a_kernel(world):
    def gather(batch, out, team, route, extra, body, copied, rules, histogram, total):
        for i in range(batch.count):
            out[i, 0] = team * rules.x + route[i].sum() + (extra[i] if len(extra) else 0)
            out[i, 1] = body.v[i, 2] + batch.step + batch.time
            route[i][0] += 1
            copied[i] = rules
            histogram[team] += 1
            total.value += body.mass[i]

    out, extra = world.component("Out", ("f8", 2)), world.component("Extra", "i1")
    team = world.component("Team", "u1", kind="shared")
    route = world.component("Route", "i4", kind="buffer")
    body = world.component("Body", [("mass", "f8"), ("v", "f4", 3)], kind="split")
    copied, rules = world.component("Copied", XY), world.singleton("Rules", XY, (100, 3))
    histogram, total = world.singleton("Histogram", ("i8", 3)), world.singleton("Total", "f8")
    common = {out: None, copied: None, body: (0.5, [1, 2, 3])}
    many = world.spawn({**common, team: 1, route: [[1, 2]] * ROWS})
    one = world.create({**common, team: 2, route: [4], extra: 7})
    columns = weft.write(out), team, weft.write(route), weft.read(extra, optional=True), body
    sums = weft.reduce(histogram), weft.reduce(total)
    world.add_kernel(gather, *columns, weft.write(copied), rules, *sums)
    world.step(dt=0.5)
    assert world.get([many[-1], one], out).tolist() == [[103, 4.5], [211, 4.5]]
    assert world.get(one, route).tolist() == [5] and world.get(one, copied).item() == (100, 3)
    assert histogram.read().tolist() == [0, ROWS, 1] and total.read() == (ROWS + 1) / 2


def test_lookups_and_links_reach_other_entities(world):
    def survey(batch, heard, wealth, routes, knows):
        for i, me in enumerate(batch.entities):
            heard[i] = 1000 * len(knows.sources(me))
            for friend, weight in zip(knows.targets(me), knows.values(me)):
                if friend in wealth:
                    heard[i] += weight * wealth[friend].x
                if friend in routes:
                    heard[i] += routes[friend].sum()

    def strict(batch, wealth):
        wealth[batch.entities[0]].y = wealth[np.uint64(99)].y

    heard, wealth = world.component("Heard", "f8"), world.component("Wealth", XY)
    route, knows = world.component("Route", "u1", kind="buffer"), world.link(
        "Knows", "f4", many=True
    )
    a, b, c = world.spawn([heard], 3)
    world.set(b, wealth, (10, 0))
    world.set(c, route, [1, 2])
    knows.set([a, a, b], [b, c, c], [2, 3, 4])
    world.add_kernel(survey, weft.write(heard), weft.lookup(wealth), weft.lookup(route), knows)
    world.step()
    assert world.get([a, b, c], heard).tolist() == [23, 1003, 2000]
    terms = weft.has(wealth), weft.lookup(wealth, write=True)
    world.add_kernel(strict, *terms, order="serial")
    with pytest.raises(weft.KernelError, match="KeyError"):
        world.step()
    with pytest.raises(weft.ArgumentError, match="race"):
        world.add_kernel(strict, *terms, name="parallel")


def test_a_lattice_is_indexed_by_number_or_coordinates(world):
    def work(batch, soil, height, here, out):
        soil.edit((1, -1)).x = height[0, 5]
        height[1, 2] = soil.size + soil.shape[1]
        out[0], out[1] = soil.cell(-1, 0), soil.cell(1, 4)
        out[2], out[3] = height.around(0).sum(), len(here[7])
        if batch.step == 2:
            height[12] = 1

    soil = world.lattice("Soil", XY, (3, 4), wraps=(False, True))
    height = world.lattice("Height", "i2", (3, 4), wraps=(False, True))
    place, out = world.component("Place", "u4"), world.singleton("Out", ("i8", 4))
    height.write(np.arange(12))
    world.spawn({place: [7, 7, 2, weft.NO_CELL]})
    terms = weft.write(soil), weft.write(height), weft.occupants(place), weft.write(out)
    world.add_kernel(work, *terms, order="once")
    before = world.snapshot()
    world.step()
    assert soil.read()["x"][1, 3] == 1 and height.read()[1, 2] == 16
    assert out.read().tolist() == [weft.NO_CELL, 4, 1 + 3 + 4 + 5 + 7, 2]
    with pytest.raises(weft.KernelError, match="no such cell"):
        world.step()
    world.restore(before)
    assert height.read()[1, 2] == 6 and not soil.read()["x"].any()


def test_scatters_add_up_as_a_plain_loop_would(world):
    def pay(batch, people, income, highest):
        for person in people:
            income.put(person.home, person.wage)
            highest.put(person.cell, person.wage)

    person = world.component(
        "Person", [("home", weft.entity_dtype), ("wage", "f4"), ("cell", "u4")]
    )
    home, town = world.component("Home", XY), world.lattice("Town", "f4", 10)
    homes, random = world.spawn([home], 7), np.random.default_rng(2)
    which, cells = random.integers(7, size=ROWS), random.integers(10, size=ROWS)
    wages = random.random(ROWS, "f4")
    world.spawn({person: (homes[which], wages, cells)})
    scatters = weft.scatter(home, "y", afresh=True), weft.scatter(town, combine="max")
    world.add_kernel(pay, person, *scatters)
    world.step(2)
    incomes, highest = np.zeros(7, "f4"), np.zeros(10, "f4")
    np.add.at(incomes, which, wages)
    np.maximum.at(highest, cells, wages)
    assert np.array_equal(world.get(homes, home)["y"], incomes)
    assert np.array_equal(town.read(), highest)


def test_claims_are_ranked_by_priority(world):
    def ask(batch, wish, claims):
        for i in range(batch.count):
            if wish[i].x >= 0:
                claims.targets[i], claims.priorities[i] = wish[i].x, wish[i].y

    wish, rank = world.component("Wish", XY), world.component("Rank", "u4")
    ids = world.spawn({wish: [(5, 0.9), (5, -1), (6, 9), (-1, 0), (5, 0.1)], rank: None})
    world.add_kernel(ask, wish, weft.claim(rank))
    world.step()
    assert world.get(ids, rank).tolist() == [2, 0, 0, weft.NO_RANK, 1]


def test_a_claim_on_an_entity_needs_to_say_so(world):
    def ask(batch, claims):
        claims.targets[:] = batch.entities[0]

    rank = world.component("Rank", "u4")
    ids = world.spawn(rank, 50)
    system = world.add_kernel(ask, weft.claim(rank))
    with pytest.raises(weft.KernelError, match='on="entities"'):
        world.step()
    system.remove()
    world.add_kernel(ask, weft.claim(rank, on="entities", shuffle=True))
    world.step()
    assert sorted(world.get(ids, rank)) == list(range(50)) != world.get(ids, rank).tolist()


def test_a_rows_number_is_not_taken_for_an_entity(world):
    def follow(batch, links):
        links.targets(batch.count - 1)

    def pay(batch, income):
        income.put(batch.count - 1, 1)

    def ask(batch, claims):
        claims.targets[0] = batch.count - 1

    rank = world.component("Rank", "u4")
    world.spawn(rank, 5)
    terms = world.link("Knows"), weft.scatter(rank), weft.claim(rank, on="entities")
    for kernel, term in zip((follow, pay, ask), terms):
        system = world.add_kernel(kernel, term, weft.has(rank))
        with pytest.raises(weft.KernelError, match=r"batch.entities\[i\]"):
            world.step()
        system.remove()


def test_a_draw_with_a_wrong_parameter_fails_the_step(world):
    def wrong(batch, draws):
        draws.poisson(1, 0, -1.0)

    world.add_kernel(wrong, weft.draws(), order="once")
    with pytest.raises(weft.KernelError, match="mean"):
        world.step()


def test_births_and_deaths_take_effect_at_the_end_of_the_phase(world):
    def live(batch, energy, dies, births):
        dies[:] = energy == 0
        (young,) = births.spawn(energy >= 4)
        young //= 2

    def twins(batch, energy, births):
        births.spawn(np.array([0, 0]))

    def arrive(batch, births):
        energy, at = births.spawn(2)
        energy[:], at.x[:] = 50, 1
        if batch.step == 2:
            births.spawn(1)

    energy, position = world.component("Energy", "i4"), world.component("Position", XY)
    world.spawn({energy: [0, 1, 6, 4]})
    world.add_kernel(live, energy, weft.deaths(), weft.births(energy), weft.without(position))
    world.add_kernel(arrive, weft.births(energy, position), order="once")
    world.add_kernel(twins, energy, weft.births(), weft.has(position), phase="late")
    world.step()
    assert sorted(world.query(energy).read(energy)) == [1, 2, 3, 4, 6, 50, 50, 50, 50]
    assert world.query(position).read(position).tolist() == [(1, 0)] * 4
    with pytest.raises(weft.KernelError, match="once in a batch"):
        world.step()


def test_deferred_changes_are_made_at_the_end_of_the_phase(world):
    def change(batch, energy, tag, speed, route, knows):
        first, second = batch.entities
        tag.add(first)
        tag.remove(second)
        speed.set(first, energy[1] / 2)
        route.set(second, np.arange(3))
        knows.remove(second, first)
        knows.set(first, second, 2.5)
        knows.set(first, first)

    energy, tag = world.component("Energy", "i4"), world.component("Tag")
    speed, route = world.component("Speed", "f4"), world.component("Route", "u1", kind="buffer")
    knows = world.link("Knows", "f8", many=True, default=-1)
    a, b = world.spawn({energy: [1, 5], tag: None})
    knows.set(b, a)
    world.add_kernel(change, energy, *map(weft.defer, (tag, speed, route, knows)))
    world.step()
    assert world.has([a, b], tag).tolist() == [True, False] and world.get(a, speed) == 2.5
    assert world.get(b, route).tolist() == [0, 1, 2]
    assert knows.table().values.tolist() == [[a, a, -1], [a, b, 2.5]]


def test_a_kernel_draws_what_a_python_system_does(world):
    def drawn(draws, who):
        return (
            draws.uniform(who, 0),
            draws.normal(who, 1),
            draws.exponential(who, 2),
            draws.gamma(who, 3, 2.5),
            draws.below(who, 4, 10) + 0.0,
            draws.poisson(who, 5, 3.0) + 0.0,
            draws.binomial(who, 6, 20, 0.3) + 0.0,
        )

    compiled = numba.njit(drawn)

    def by_row(batch, out, draws):
        for i in range(batch.count):
            out[i] = compiled(draws, batch.entities[i])

    def by_column(batch, out, draws):
        out[:] = np.transpose(drawn(draws, batch.entities))

    one, two = world.component("One", ("f8", 7)), world.component("Two", ("f8", 7))
    ids = world.spawn([one, two], 2000)
    world.seed = 9
    world.add_kernel(by_row, weft.write(one), weft.draws())
    world.add_system(by_column, weft.write(two), weft.draws())
    world.step(2)
    assert np.array_equal(world.get(ids, one), world.get(ids, two))
    assert np.array_equal(world.get(ids, one)[:, 0], weft.Draws(9, step=2).uniform(ids, 0))


def test_a_serial_kernel_takes_turns_in_order_or_at_random():
    def queue(batch, turn, taken):
        for i in range(batch.count):
            turn[i] = taken.value
            taken.value += 1

    def turns(order, seed=None):
        with weft.World(seed=seed, threads=2, mode="eager") as world:
            turn = world.component("Turn", "i4")
            ids = world.spawn([turn], ROWS)
            world.add_kernel(
                queue, weft.write(turn), weft.write(world.singleton("N", "i4")), order=order
            )
            world.step()
            return world.get(ids, turn).tolist()

    shuffled = turns(order="random", seed=1)
    assert turns(order="serial") == sorted(shuffled) == list(range(ROWS)) != shuffled
    assert turns(order="random", seed=1) == shuffled != turns(order="random", seed=2)


def test_a_change_filter_passes_over_what_was_not_written(world):
    def count(batch, speed, rows):
        rows.value += batch.count

    speed, rows = world.component("Speed", "f4"), world.singleton("Rows", "i8")
    ids = world.spawn([speed], 3000)
    world.add_kernel(count, weft.read(speed, changed=True), weft.reduce(rows))
    world.step()
    world.set(ids[0], speed, 1)
    world.step()
    assert rows.read() == 1024
