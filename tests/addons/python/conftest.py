"""The tests run on the installed package. See stage_wheel in scripts/python.sh."""

import pathlib
from collections.abc import Iterator

import pytest

import weft


@pytest.fixture
def world() -> Iterator[weft.World]:
    """On three threads, with all work spread."""
    with weft.World(threads=3, mode="eager") as made:
        yield made


@pytest.fixture
def root() -> pathlib.Path:
    return pathlib.Path(__file__).parents[3]
