"""Snapshots, saves, and saves as tables."""

import numpy as np
import pytest

import weft


def drifting(**how):
    def drift(batch, position, draws):
        position += draws.normal(batch.entities, 0)

    world = weft.World(**how)
    position = world.component("Position", "f8")
    ids = world.spawn([position], 3000)
    world.link("Follows").set(ids[1:], ids[:-1])
    world.add_system(drift, weft.write(position), weft.draws())
    return world


def test_a_snapshot_and_a_save_go_on_to_the_same_hash(tmp_path):
    world, other = drifting(threads=1), drifting(threads=4, mode="eager")
    world.step(3)
    snapshot = world.snapshot()
    world.save(tmp_path / "zoë.weft")
    world.step(2)
    wanted = world.hash()
    assert "Position" in world.diff(other)
    world.restore(snapshot)
    other.load(tmp_path / "zoë.weft")
    for each in (world, other):
        each.step(2)
    assert world.hash() == other.hash() == wanted and world.diff(other) is None


def test_the_seed_is_part_of_the_state(tmp_path):
    world, other = drifting(seed=1, threads=1), drifting(seed=2, threads=1)
    start = world.snapshot()
    world.save(tmp_path / "save")
    other.load(tmp_path / "save")
    assert other.seed == 1
    ends = []
    for seed in (1, 2, 1):
        world.restore(start)
        world.seed = seed
        world.step()
        ends.append(world.table(world.components["Position"]).Position.tolist())
    other.step()
    assert ends[0] == ends[2] != ends[1] and world.hash() == other.hash()


def test_a_bad_file_is_an_exception_and_changes_nothing(tmp_path):
    world = drifting(threads=1)
    world.save(tmp_path / "good")
    (tmp_path / "cut").write_bytes((tmp_path / "good").read_bytes()[:-1])
    (tmp_path / "text").write_text("x,y\n1,2\n")
    before = world.hash()
    for name, message in (
        ("cut", "truncated"),
        ("text", "not a Weft save"),
        ("none", "cannot read"),
    ):
        for opener in (world.load, weft.read_tables):
            with pytest.raises(weft.FileError, match=message):
                opener(tmp_path / name)
    with pytest.raises(weft.FileError):
        world.save(tmp_path / "no" / "folder")
    with pytest.raises(weft.FileError, match="allow_loss"):
        weft.World(threads=1).load(tmp_path / "good")
    assert world.hash() == before


# The expected values are those that tests/golden spells out for the C program.
def test_a_c_programs_save_opens_as_tables(root):
    saved = weft.read_tables(root / "tests/fixtures/v1-save.weft")
    tables = saved.components
    hero = tables["Scalars"].index[0]
    scalars = tables["Scalars"].to_dict("records")[0]
    assert scalars["text"] == "weft" and scalars["i64"] == -6400000000 and scalars["flag"]
    assert scalars["u16[0]"] == 60000 and scalars["u64"] == 0xFEDCBA9876543210
    assert tables["Velocity"].loc[hero].tolist() == [4, -8, 5]
    assert tables["Team"].loc[hero].tolist() == [1, 0.5]
    assert tables["Path"].loc[hero, "Path"]["wait"].tolist() == [10, 20, 30]
    assert tables["Raw"].loc[hero, "Raw"] == b"\1\2\3" and hero in tables["Name"].index
    assert tables["Health"].loc[scalars["Scalars.entity"]].tolist() == [50, False]
    assert tables["Position"].loc[tables["weft.Prefab"].index].values.tolist() == [[9, 9]]
    assert tables["Position"].loc[tables["weft.Disabled"].index].values.tolist() == [[7, 7]]
    assert (tables["weft.Parent"]["weft.Parent.entity"] == hero).sum() == 2
    assert saved.singletons["Score"].item() == (6, 0) and (saved.steps, saved.time) == (2, 1.875)


def test_a_dtype_gives_fields_to_a_type_that_was_saved_with_none(root):
    path = root / "tests/fixtures/v1-save.weft"
    table = weft.read_tables(path, {"Raw": [("r", "u1"), ("gb", "u1", 2)]}).components["Raw"]
    assert table.values.tolist() == [[1, 2, 3]]
    for wrong, message in (({"Raw": "u4"}, "3 bytes"), ({"Row": "u1"}, "no type 'Row'")):
        with pytest.raises(weft.ArgumentError, match=message):
            weft.read_tables(path, wrong)


def test_lattices_and_links_are_among_the_tables(root, tmp_path):
    soil = weft.read_tables(root / "tests/fixtures/v2-lattice.weft").lattices["Soil"]
    assert soil.ndim == 3 and soil["water"].ravel().tolist() == list(range(0, 3150, 3))
    drifting(threads=1).save(tmp_path / "save")
    saved = weft.read_tables(tmp_path / "save")
    ids, links = saved.components["Position"].index, saved.links["Follows"]
    assert np.array_equal(links.source, ids[1:]) and np.array_equal(links.target, ids[:-1])


def test_names_are_text(world, tmp_path):
    source = 'void f(weft_world *w) { weft_name_set(w, weft_create(w, NULL, 0), "Zoë"); }'
    world.call(weft.compile_c(source).f)
    world.save(tmp_path / "save")
    assert weft.read_tables(tmp_path / "save").components["weft.Name"].values.tolist() == [["Zoë"]]


def test_a_lattice_that_a_restore_has_removed_says_how_to_get_it_back(world):
    start = world.snapshot()
    soil = world.lattice("Soil", "f4", 3)
    world.restore(start)
    with pytest.raises(weft.MissingError, match="World.lattice"):
        soil.write(1)
    world.lattice("Soil", "f4", 3)
    assert soil.read().tolist() == [0, 0, 0]
