"""Keyed random draws for whole arrays of entities."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._convert import checked, entity_ids
from ._core import decode, whole
from ._errors import ArgumentError
from ._layout import pointer
from ._native import lib
from ._pairing import matched


class Draws:
    """Random draws with no state: each follows from the seed, the step, the entity and the stream.

    Give each use of chance a stream of its own. In a kernel the methods take one entity. Elsewhere
    they also take an array of them, and arrays of parameters, and give the same bits.
    """

    def __init__(self, seed: int, step: int = 0) -> None:
        self._key = {"seed": whole("seed", seed, 0, 2**64 - 1), "step": whole("step", step, 0)}

    def _draw(self, kind: int, entities: Any, stream: int, number: Any = 0, real: Any = 0) -> Any:
        ids, parameters = entity_ids(entities), []
        for given, dtype in ((number, np.dtype("i8")), (real, np.dtype("f8"))):
            array = checked(
                matched(given, lambda: ids, beside=entities), dtype, "a draw's parameter"
            )
            if array.shape not in ((), ids.shape):
                raise ArgumentError(f"a draw has {len(ids)} entities, but {array.size} parameters")
            parameters.append(np.full(len(ids), array, dtype))
        out = np.empty(len(ids))
        key = {**self._key, "entity": 0, "stream": whole("stream", stream, 0)}
        arrays = map(pointer, (ids, *parameters), ("uint64_t", "int64_t", "double"))
        if fault := lib.wp_draw_each(key, kind, *arrays, len(ids), pointer(out, "double")):
            raise ArgumentError(decode(fault))
        return out if np.ndim(entities) else out[0]

    def uniform(self, entity: ArrayLike, stream: int) -> Any:
        """At least 0, and below 1."""
        return self._draw(lib.WEFT_RANDOM_DOUBLE, entity, stream)

    def below(self, entity: ArrayLike, stream: int, bound: ArrayLike) -> Any:
        """A whole number from 0 up to, but not including, `bound`."""
        return self._draw(lib.WEFT_RANDOM_BELOW, entity, stream, bound).astype("i8")

    def normal(self, entity: ArrayLike, stream: int) -> Any:
        """With mean 0 and standard deviation 1."""
        return self._draw(lib.WEFT_RANDOM_NORMAL_DOUBLE, entity, stream)

    def exponential(self, entity: ArrayLike, stream: int) -> Any:
        """With mean 1."""
        return self._draw(lib.WEFT_RANDOM_EXPONENTIAL_DOUBLE, entity, stream)

    def binomial(
        self, entity: ArrayLike, stream: int, trials: ArrayLike, probability: ArrayLike
    ) -> Any:
        return self._draw(lib.WEFT_RANDOM_BINOMIAL, entity, stream, trials, probability).astype(
            "i8"
        )

    def poisson(self, entity: ArrayLike, stream: int, mean: ArrayLike) -> Any:
        return self._draw(lib.WEFT_RANDOM_POISSON, entity, stream, real=mean).astype("i8")

    def gamma(self, entity: ArrayLike, stream: int, shape: ArrayLike) -> Any:
        """With a scale of 1."""
        return self._draw(lib.WEFT_RANDOM_GAMMA, entity, stream, real=shape)
