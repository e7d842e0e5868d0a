"""The manual's examples, and the sample."""

import importlib.util
import pathlib
import re
import subprocess
import sys

import numpy as np
import pytest

ROOT = pathlib.Path(__file__).parents[3]
EXAMPLES = [
    pytest.param(code, printed, id=f"{page.name}-{number}")
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    for number, (code, printed) in enumerate(
        re.findall(r"```python\n(.*?)```\n(?:\n```text\n(.*?)```)?", page.read_text(), re.S), 1
    )
]


@pytest.mark.parametrize("code, printed", EXAMPLES)
def test_an_example_prints_what_its_page_says(code, printed, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(compile(code, "example", "exec"), {"__name__": "example"})
    assert printed and capsys.readouterr() == (printed, "")


@pytest.fixture(scope="module")
def schelling():
    spec = importlib.util.spec_from_file_location("schelling", ROOT / "samples/python/schelling.py")
    module = sys.modules["schelling"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def test_the_sample_goes_from_its_table_to_a_plot(schelling, tmp_path):
    command = [sys.executable, schelling.__file__, "--plot", tmp_path / "town.png"]
    assert "then 100.0%" in subprocess.check_output(command, text=True)
    assert (tmp_path / "town.png").read_bytes().startswith(b"\x89PNG")


def test_the_model_keeps_its_residents_and_counts_the_happy_as_numpy_does(schelling):
    before = schelling.settle(schelling.read_districts(ROOT / "samples/python/districts.csv"), 3)
    models = [schelling.Schelling(before, 0.5, seed=3, threads=threads) for threads in (1, 4)]
    for model in models:
        model.world.step(3)
    town = models[0].town.read()
    around = np.lib.stride_tricks.sliding_window_view(np.pad(town, 1), (3, 3))
    alike = (around == town[..., None, None]).sum((2, 3)) - 1
    neighbours = (around != 0).sum((2, 3)) - 1
    assert (
        models[0].happy.read() == ((alike / np.maximum(neighbours, 1) >= 0.5) & (town != 0)).sum()
    )
    assert np.array_equal(np.bincount(town.flat), np.bincount(before.flat))
    assert (town != before).any() and models[0].world.hash() == models[1].world.hash()


@pytest.mark.parametrize(
    "row", ["0,0,5,5,1.2,0", "0,0,-5,5,1,0", "0,0,5,,1,0", "0,0,1e9,1e9,1,0", ""]
)
def test_a_wrong_district_is_refused(schelling, tmp_path, row):
    (tmp_path / "bad.csv").write_text(f"x,y,width,height,occupied,minority\n{row}\n")
    with pytest.raises(ValueError, match="district|cells"):
        schelling.read_districts(tmp_path / "bad.csv")
