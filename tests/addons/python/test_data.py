"""Types, spawning, and reading and changing entities."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest

import weft

PERSON = [("age", "u1"), ("income", "f4"), ("name", "S6"), ("at", "f8", 2)]
XY = [("x", "f4"), ("y", "f4")]


def test_fields_are_laid_out_as_in_c(world):
    dtype = world.component("Person", PERSON).dtype
    assert [dtype.fields[name][1] for name in dtype.names] == [0, 4, 8, 16]
    assert dtype.itemsize == 32
    assert world.components["Person"].dtype == dtype
    assert world.components["Person"] == world.component("Person", PERSON)


@pytest.mark.parametrize(
    "dtype", ["U4", "f2", "c8", "O", ">i4", "M8[s]", [("a", XY)], [("a", "f4", 0)], "S", "nonsense"]
)
def test_a_dtype_that_the_library_lacks_is_refused(world, dtype):
    with pytest.raises(weft.ArgumentError):
        world.component("Odd", dtype)
    assert "Odd" not in world.components


def test_a_name_cannot_change_its_layout_or_be_cut_short(world):
    world.component("Position", XY)
    with pytest.raises(weft.ArgumentError, match="Position"):
        world.component("Position", "f8")
    with pytest.raises(weft.ArgumentError, match="null character"):
        world.component("Position\0two", XY)


@pytest.mark.parametrize("kind", ["plain", "split"])
@pytest.mark.parametrize(
    "values",
    [
        {"x": [1, 3], "y": np.array([2.0, 4.0])},
        ([1, 3], [2, 4]),
        [(1, 2), (3, 4)],
        np.array([[1, 2], [3, 4]]),
        np.array([(2, 1), (4, 3)], [("y", "i8"), ("x", "f8")]),
        pd.DataFrame({"y": [2, 4], "x": [1, 3], "other": ["a", "b"]}, index=[9, 5]),
        pd.DataFrame({"x": [1, 3], "y": [2, 4]}, dtype="Int64"),
    ],
)
def test_every_form_of_values_spawns_the_same(world, kind, values):
    position = world.component("Position", XY, kind=kind)
    ids = world.spawn({position: values})
    assert world.get(ids, position).tolist() == [(1, 2), (3, 4)]


def test_one_value_serves_all_and_a_missing_one_is_the_default(world):
    position = world.component("Position", XY, default=(7, 8))
    energy, tag = world.component("Energy", "f4", default=5), world.component("Tag")
    world.spawn({position: {"x": [1, 2]}, energy: None, tag: None})
    world.spawn({position: (3, 4), energy: 9}, count=1)
    world.spawn([position, energy], 1)
    query = world.query(position, energy)
    assert query.read(position).tolist() == [(1, 8), (2, 8), (3, 4), (7, 8)]
    assert query.read(energy).tolist() == [5, 5, 9, 5]
    assert len(world.query(weft.has(tag))) == 2 and len(world.spawn({energy: []})) == 0


def test_a_table_goes_out_and_in_again_unchanged(world):
    person, home = world.component("Person", PERSON), world.component("Home", [("age", "i2")])
    wealth = world.component("Wealth", "f8")
    people = {"age": [30, 4], "income": 1.5, "name": ["Zoë", "Al"], "at": [[1, 2], [3, 4]]}
    ids = world.spawn({person: people, home: [100, 200], wealth: [0.25, 0.5]})
    table = world.table(person, home, wealth)
    assert list(table) == ["Person.age", "income", "name", "at[0]", "at[1]", "Home.age", "Wealth"]
    assert table.loc[ids[0]].tolist() == [30, 1.5, "Zoë", 1, 2, 100, 0.25]
    again = world.spawn({person: table, home: table, wealth: table})
    assert world.table(person, home, wealth).loc[again].values.tolist() == table.values.tolist()


@pytest.mark.parametrize(
    "values, message",
    [
        ({"age": [1, 300]}, "age is 300 in row 1, which does not fit uint8"),
        ({"age": [-1]}, "does not fit"),
        ({"age": [1.5]}, "does not fit"),
        ({"age": [1, float("nan")]}, "nan in row 1"),
        ({"age": pd.array([1, None], "Int64")}, "row 1"),
        ({"age": [2**70]}, "age is 1180591620717411303424"),
        ({"age": pd.read_csv(io.StringIO("a\n1\nten\n")).a}, "'ten' in row 1"),
        ({"income": [1e300]}, "does not fit float32"),
        ({"name": ["seventy"]}, "does not fit 6 bytes"),
        ({"name": ["a", None]}, "not text"),
        ({"name": ["a", float("nan")]}, "nan in row 1, which is not text"),
        ({"name": ["\ud800"]}, "not text"),
        ({"income": [10**400]}, "does not fit float32"),
        ({"income": np.ma.masked_equal([1.0, -999], -999)}, "masked"),
        ({"at": [[1, 2, 3]]}, "shape"),
        ({"agee": [1]}, "no field 'agee'"),
        ({"age": [1, 2], "income": [1]}, "needs 1 values, but got 2"),
        (pd.DataFrame({"age": [1]}), "needs a column 'income'"),
        ("text", "give a dict"),
    ],
)
def test_a_value_that_would_be_changed_is_refused_with_its_place(world, values, message):
    with pytest.raises(weft.ArgumentError, match=message):
        world.spawn({world.component("Person", PERSON): values})
    assert world.entity_count == 0


def test_a_count_that_is_missing_or_past_the_limit_is_refused(world):
    tag = world.component("Tag")
    for count in (None, -1, 2**30 + 1, 2**40):
        with pytest.raises(weft.ArgumentError, match="count"):
            world.spawn([tag], count)


def test_entities_change_one_at_a_time_or_by_array(world):
    position, ill = world.component("Position", XY), world.component("Ill", enableable=True)
    ids = world.spawn({position: (np.arange(4), 9)})
    world.set(ids[:2], position, {"y": [5, 6]})
    world.set(int(ids[3]), position, (0, 1))
    assert world.get(ids, position).tolist() == [(0, 5), (1, 6), (2, 9), (0, 1)]
    assert world.get(ids[1], position)["y"] == 6
    world.add(ids[1:], ill)
    world.remove(ids[3], ill)
    world.enable(ids[1:3], ill, [False, True])
    assert world.has(ids, ill).tolist() == [False, True, True, False]
    assert world.query(ill).entities().tolist() == [ids[2]] and world.enabled(ids[2], ill)
    assert len(world.query(position, weft.without(ill))) == 3
    world.destroy([ids[0], ids[0]])
    assert world.alive(ids).tolist() == [False, True, True, True]


def test_one_dead_entity_refuses_the_whole_call(world):
    energy, other = world.component("Energy", "i4"), world.component("Other", "i4")
    ids = world.spawn({energy: [1, 2]})
    world.destroy(ids[1])
    before = world.hash()
    for call in (world.destroy, lambda e: world.set(e, energy, 7), lambda e: world.get(e, energy)):
        with pytest.raises(weft.MissingError, match="is not alive"):
            call(ids)
    with pytest.raises(weft.MissingError, match="has no Other"):
        world.get(ids[0], other)
    with pytest.raises(weft.ArgumentError):
        world.destroy(np.array([True, False]))
    assert world.hash() == before


def test_buffers_are_lists_of_arrays(world):
    route = world.component("Route", "u4", kind="buffer")
    stops = world.component("Stops", [("at", "u1"), ("wait", "f8")], kind="buffer")
    ids = world.spawn({route: [[1, 2, 3], [], np.arange(100)], stops: [[(1, 2)], [], [(3, 4)] * 2]})
    one = world.create({route: [7, 8]})
    world.set(ids[1], route, [4])
    world.set(ids[2], route, [])
    assert [row.tolist() for row in world.get([*ids, one], route)] == [[1, 2, 3], [4], [], [7, 8]]
    query = world.query(stops)
    assert [row.tolist() for row in query.read(stops)] == [[(1, 2)], [], [(3, 4)] * 2]
    query.write(route, [[5], [6, 7], []])
    assert [row.tolist() for row in world.table(route)["Route"]] == [[5], [6, 7], [], [7, 8]]
    assert [row.tolist() for row in world.get(world.spawn({route: [1, 2]}, 2), route)] == [
        [1, 2]
    ] * 2
    again = world.spawn({route: world.table(route).head(2), stops: world.table(stops).head(2)})
    assert world.get(again[1], route).tolist() == [6, 7] and world.get(again[0], stops).wait == 2
    world.set(again, route, None)
    assert len(world.get(again[1], route)) == 0
    with pytest.raises(weft.ArgumentError, match="a list for each entity"):
        world.spawn({route: 1})
    with pytest.raises(weft.ArgumentError, match="does not fit uint32"):
        world.spawn({route: [[1], [-2]]})


def test_a_shared_component_takes_one_value_for_a_spawn(world):
    team = world.component("Team", "u2", kind="shared")
    ids = world.spawn({team: 3}, 2)
    world.set(ids[1], team, 4)
    assert world.query(team).read(team).tolist() == [3, 4]
    with pytest.raises(weft.ArgumentError, match="shared"):
        world.spawn({team: [1, 2]})
    with pytest.raises(weft.ArgumentError, match="World.set"):
        world.query(team).write(team, 5)


def test_a_query_changes_all_that_it_matches(world):
    energy, tag = world.component("Energy", "i4", default=-1), world.component("Tag")
    world.spawn({energy: [3, 1, 2]})
    world.spawn([tag], 1)
    query = world.query(energy)
    query.sort(energy, descending=True)
    assert world.query(weft.read(energy, optional=True)).read(energy).tolist() == [3, 2, 1, -1]
    query.add(tag)
    assert len(world.query(tag)) == 4
    query.remove(tag)
    query.destroy()
    assert world.entity_count == 1


def test_links_go_both_ways_with_their_values(world):
    person = world.component("Person")
    knows = world.link("Knows", [("since", "i2")], many=True, default=(1,))
    owner = world.link("Owner", on_target_death="destroy_source")
    a, b, c, d = world.spawn([person], 4)
    knows.set(a, [c, b], [2001, 2002])
    knows.set([b, d], c)
    owner.set(d, b)
    assert knows.targets(a).tolist() == [b, c] and knows.values(a)["since"].tolist() == [2002, 2001]
    assert knows.sources(c).tolist() == [a, b, d] and len(knows) == 4
    assert world.query(weft.linked_to(knows, b)).entities().tolist() == [a]
    assert world.query(person, weft.without(knows)).entities().tolist() == [c]
    knows.remove(a, c)
    world.destroy(b)
    assert not world.alive(d) and len(knows) == 0 and owner.read()[2] is None
    with pytest.raises(weft.MissingError):
        knows.set([a, a], [c, b])
    knows.set(c, a)
    assert world.links["Knows"].table().to_dict("list") == {
        "source": [c],
        "target": [a],
        "since": [1],
    }


def test_singletons_and_lattices_keep_the_fields_that_a_dict_leaves_out(world):
    rules = world.singleton("Rules", XY, (1, 2))
    rules.write({"y": 5})
    assert rules.read().item() == (1, 5) and world.singletons["Rules"] == rules
    soil = world.lattice("Soil", XY, (2, 3), wraps=(False, True), default=(0, 9))
    soil.write({"x": np.arange(6).reshape(2, 3)})
    assert soil.read()[1, 2].item() == (5, 9) and world.lattices["Soil"].shape == (2, 3)
    with pytest.raises(weft.ArgumentError, match="shape"):
        soil.write({"x": np.zeros((3, 2))})
    with pytest.raises(weft.ArgumentError, match="cells"):
        world.lattice("Huge", "u1", (2**16, 2**16))


def test_another_worlds_type_is_refused(world):
    with weft.World(threads=1) as other:
        foreign = other.component("Energy", "f4")
        for call in (lambda: world.spawn([foreign], 1), lambda: world.query(foreign)):
            with pytest.raises(weft.ArgumentError, match="another world"):
                call()


def test_draws_follow_from_their_key_alone():
    draws, ids = weft.Draws(5, step=3), np.arange(100_000)
    uniform = draws.uniform(ids, 0)
    assert uniform[77] == weft.Draws(5, step=3).uniform(77, 0) != draws.uniform(77, 1)
    assert uniform.mean() == pytest.approx(0.5, abs=0.005)
    assert draws.poisson(ids, 0, 4.0).var() == pytest.approx(4, abs=0.1)
    with pytest.raises(weft.ArgumentError):
        draws.gamma(ids, 0, -1.0)
    assert draws.below([1, 2], 0, [1, 1000]).tolist() == [0, draws.below(2, 0, 1000)]


@pytest.mark.parametrize(
    "large",
    [
        [2**63 + 1, 5],
        [np.uint64(2**60 + 1), 0],
        [2**60 + 1, 2.0],
        pd.array([2**63 + 1, 5], "UInt64"),
    ],
)
def test_large_integers_never_pass_through_floats(world, large):
    number = world.component("Number", "u8")
    assert world.get(world.spawn({number: large}), number).tolist() == [int(n) for n in large]


def test_a_float_is_no_entity(world):
    friend = world.component("Friend", weft.entity_dtype)
    one = world.create(friend)
    for call in (world.alive, lambda entity: world.set(one, friend, entity)):
        with pytest.raises(weft.ArgumentError, match="no entity"):
            call(float(one))
    assert weft.label(3 << 32 | 615) == "615:3"


def test_none_is_the_default_and_the_first_default_stays(world):
    first = world.component("Position", {"x": "f4", "y": "f4"}, default=(7, 8))
    with pytest.warns(RuntimeWarning, match="other defaults"):
        second = world.component("Position", pd.DataFrame({"x": [], "y": []}, dtype="f4").dtypes)
    one = world.create({second: {"x": 1}})
    assert world.get(one, first).y == 8
    world.set(one, first, None)
    assert world.get(one, first).item() == (7, 8)


@pytest.mark.parametrize("kind", ["m8[ns]", "M8[ns]", "m8[D]"])
def test_a_time_is_not_taken_for_a_number(world, kind):
    wait, times = world.component("Wait", "f8"), np.array([1, 2], kind)
    for given in (times, list(times), times[0], pd.Series(times), [times[0], 1.5]):
        with pytest.raises(weft.ArgumentError, match="Wait"):
            world.spawn({wait: given}, 2)


def test_an_attribute_that_is_no_field_is_not_assigned(world):
    with pytest.warns(UserWarning, match=r'values\["size"\]') as warned:
        firm = world.component("Firm", [("size", "i4"), ("cash", "f4"), ("mean", "f4")])
    assert [warning.filename for warning in warned] == [__file__]
    firms = world.get(world.spawn({firm: ([10, 20], 0, 0)}), firm)
    for name in ("size", "mean", "csah"):
        with pytest.raises(AttributeError, match=name):
            setattr(firms, name, 1)
    firms["size"] += 1
    firms.cash += 2
    assert pickle.loads(pickle.dumps(firms[::-1])).tolist() == [(21, 2, 0), (11, 2, 0)]


def test_no_rows_suit_any_type_and_no_column_takes_anothers_name(world):
    at, target = world.component("At", ("f4", 3)), world.link("target", "f4")
    assert len(world.spawn({at: []})) == 0
    a, b = world.spawn(at, 2)
    target.set(a, b, 0.5)
    assert target.table().to_dict("list") == {"source": [a], "target": [b], "target.value": [0.5]}
