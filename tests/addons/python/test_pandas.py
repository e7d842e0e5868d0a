"""How the rows of tables are paired with entities, and what a table shows of absent values."""

import pandas as pd
import pytest

import weft

XY = [("x", "f4"), ("y", "f4")]


@pytest.fixture
def position(world):
    return world.component("Position", XY)


@pytest.fixture
def ids(world, position):
    return world.spawn({position: ([1, 2, 3], 0)})


@pytest.fixture
def reverse(world, position, ids):
    return world.table(position).sort_values("x", ascending=False)


@pytest.mark.parametrize(
    "form",
    [
        lambda table: table.assign(y=table.x)[["y", "x"]],
        lambda table: {"y": table.x},
        lambda table: {"y": table.groupby("y").x.rolling(1).mean()},
        lambda table: {"y": pd.concat({"a": table.x.rename_axis("who")})},
        lambda table: table.assign(y=table.x).reset_index(),
        lambda table: (table.x, table.x),
        lambda table: {"y": table.x.rename_axis("source")},
        lambda table: {"y": pd.Series(table.x.to_numpy(), table.index.astype("i8").to_numpy())},
    ],
)
def test_an_index_of_entities_is_matched_in_every_form(world, position, ids, reverse, form):
    world.set(ids[:2], position, form(reverse))
    assert world.get(ids, position).tolist() == [(1, 1), (2, 2), (3, 0)]
    world.query(position).write(position, form(reverse))
    assert world.get(ids, position).tolist() == [(1, 1), (2, 2), (3, 3)]
    for wrong, why in ((reverse.head(1), "lacks"), (reverse.iloc[[0, 1, 1]], "twice")):
        with pytest.raises(weft.ArgumentError, match=why):
            world.set(ids, position, form(wrong))


def test_switches_and_the_parameters_of_draws_are_matched(world, ids, reverse):
    lit = world.component("Lit", enableable=True)
    world.add(ids, lit)
    world.enable(ids, lit, reverse.x > 2.5)
    assert world.enabled(ids, lit).tolist() == [False, False, True]
    assert weft.Draws(1).binomial(ids, 0, reverse.x, 1).tolist() == [1, 2, 3]


def test_a_lattice_is_matched_by_its_cells(world):
    soil = world.lattice("Soil", XY, 3)
    soil.write(pd.DataFrame({"y": [4, 5, 6], "x": [1, 2, 3]}))
    soil.write(soil.table()[::-1])
    soil.write({"y": soil.table().x[::-1]})
    assert soil.read().tolist() == [(1, 1), (2, 2), (3, 3)]


def test_any_other_index_is_ignored(world, position, ids):
    for index in ([2, 1, 0], [7, 7, 7], ["c", "b", "a"], [2**40 + 9, 2**40 + 8, 2**40]):
        world.set(
            ids, position, {"y": pd.Series([4, 5, 6], index), "x": pd.Series([1, 2, 3], index)}
        )
        assert world.get(ids, position).tolist() == [(1, 4), (2, 5), (3, 6)]


def test_a_column_of_entities_goes_with_the_rest_of_its_row(world, position, ids, reverse):
    table = reverse.assign(partner=ids[[0, 2, 1]])
    world.set(table.partner, position, {"y": table.x})
    assert world.get(ids, position).y.tolist() == [3, 1, 2]
    ahead = world.table(position).assign(partner=ids[[1, 2, 0]])
    for rows in (ahead, ahead[::-1]):
        world.set(rows.partner, position, {"y": rows.groupby("partner").x.sum()})
        assert world.get(ids, position).y.tolist() == [3, 1, 2]
    world.set(ahead.index.to_series(), position, {"y": reverse.x})
    assert world.get(ids, position).y.tolist() == [1, 2, 3]
    owner = world.component("Owner", {"entity": weft.entity_dtype})
    world.set(ids, owner, pd.DataFrame({"entity": ids[::-1]}))
    assert world.get(ids, owner).entity.tolist() == ids[::-1].tolist()
    likes = world.link("Likes", "f4")
    likes.set(table.partner, table.index, table.x)
    assert likes.table().Likes.tolist() == [3, 1, 2]


def test_the_same_rows_in_two_orders_are_refused(world, position, ids, reverse):
    wealth, likes = world.component("Wealth", "f4"), world.link("Likes", "f4")
    plain, partners = pd.DataFrame({"x": [1, 2, 3], "y": 0}), pd.Series(ids, ids)
    before = world.hash()
    for call in (
        lambda: world.spawn({position: reverse.sort_index(), wealth: reverse.x}),
        lambda: world.spawn({position: {"x": plain.x, "y": plain.x[::-1]}}),
        lambda: world.set(ids, position, (plain.x, plain.x[::-1])),
        lambda: world.set(reverse.assign(to=ids).to, wealth, reverse.x[::-1]),
        lambda: likes.set(ids, partners[::-1]),
        lambda: likes.set(partners, ids, reverse.x),
    ):
        with pytest.raises(weft.ArgumentError, match="different orders"):
            call()
    assert world.hash() == before
    twice = pd.concat([plain, plain])
    assert len(world.spawn({position: twice, wealth: pd.Series(range(6))})) == 6


def test_an_optional_component_is_missing_where_it_is_absent_or_off(world, position, ids):
    fields = {"wage": "f4", "boss": weft.entity_dtype, "new": bool, "title": "S4"}
    job = world.component("Job", fields, enableable=True)
    route = world.component("Route", "u1", kind="buffer")
    world.set(ids[1:], job, (10, ids[0], True, "cook"))
    world.enable(ids[2], job, False)
    world.set(ids[0], route, [])
    optional = (weft.read(component, optional=True) for component in (job, route))
    table = world.table(position, *optional).loc[ids]
    assert all(table[name].isna().tolist() == [True, False, True] for name in fields)
    assert table.Route.isna().tolist() == [False, True, True]
    assert (table.wage.mean(), table.boss[ids[1]]) == (10, ids[0])
    for name in fields:
        with pytest.raises(weft.ArgumentError, match=f"{name}.* in row 0"):
            world.set(ids, job, {name: table[name]})
    with pytest.raises(weft.ArgumentError, match="Route"):
        world.set(ids, route, table)
    world.set(ids[0], job, table[list(fields)].dropna().reset_index(drop=True))
    assert world.get(ids[0], job).item() == (10, ids[0], True, b"cook")
