"""Keyed random draws for whole arrays of entities."""

from __future__ import annotations

from typing import Any

import numpy as np

from ._convert import entity_ids
from ._core import Log
from ._errors import ArgumentError, error_for
from ._layout import pointer
from ._native import ffi, lib
from ._terms import seed_of


class Random:
    """Draws with no state: each follows from the seed, the step, the entity and the stream.

    Give each use of chance a stream of its own. A kernel's draws have the same bits.
    """

    def __init__(self, seed: int, step: int = 0) -> None:
        self._key = {"seed": seed_of(seed), "step": step}

    def _draw(self, kind: int, dtype: str, entities: Any, stream: int, **more: float) -> Any:
        ids = entity_ids(entities)
        out = np.empty(len(ids), dtype)
        log: Log = []
        log_handle = ffi.new_handle(log)
        given = {"kind": kind, "key": {**self._key, "stream": stream}, "count": len(ids), **more}
        try:
            desc = ffi.new("weft_random_column_desc *", given)
        except OverflowError as error:
            raise ArgumentError(f"a draw's parameter is out of range: {error}") from None
        desc.keys = pointer(ids, "uint64_t")
        desc.logger = {"write": lib.wp_log, "user": log_handle}
        status = lib.weft_random_column(desc, pointer(out), out.itemsize)
        if status != lib.WEFT_OK:
            raise error_for(status, [message for _, message in log])
        drawn = out.astype(np.float64 if dtype == "f8" else np.int64, copy=False)
        return drawn if np.ndim(entities) else drawn[0]

    def uniform(self, entities: Any, stream: int) -> Any:
        """At least 0, and below 1."""
        return self._draw(lib.WEFT_RANDOM_DOUBLE, "f8", entities, stream)

    def below(self, entities: Any, stream: int, bound: int) -> Any:
        """Whole numbers from 0 up to, but not including, `bound`."""
        return self._draw(lib.WEFT_RANDOM_BELOW, "u4", entities, stream, bound=bound)

    def normal(self, entities: Any, stream: int) -> Any:
        """With mean 0 and standard deviation 1."""
        return self._draw(lib.WEFT_RANDOM_NORMAL_DOUBLE, "f8", entities, stream)

    def exponential(self, entities: Any, stream: int) -> Any:
        """With mean 1."""
        return self._draw(lib.WEFT_RANDOM_EXPONENTIAL_DOUBLE, "f8", entities, stream)

    def binomial(self, entities: Any, stream: int, trials: int, probability: float) -> Any:
        kind = lib.WEFT_RANDOM_BINOMIAL
        return self._draw(kind, "u4", entities, stream, trials=trials, probability=probability)

    def poisson(self, entities: Any, stream: int, mean: float) -> Any:
        return self._draw(lib.WEFT_RANDOM_POISSON, "u8", entities, stream, mean=mean)

    def gamma(self, entities: Any, stream: int, shape: float) -> Any:
        """With a scale of 1."""
        return self._draw(lib.WEFT_RANDOM_GAMMA, "f8", entities, stream, shape=shape)
