"""A kernel's random draws, which have the bits of weft.Draws.

The two cheap kinds hash their key here, as weft/detail/draw.h does for C, because a call would
cost more than they do.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numba.core import errors, types
from numba.extending import overload_method, register_jitable

from .._native import lib
from .memory import INLINE, member, native
from .types import Draws

U64 = np.uint64
PRIME1, PRIME2, PRIME3 = U64(0x9E3779B185EBCA87), U64(0xC2B2AE3D27D4EB4F), U64(0x165667B19E3779F9)
PRIME4, PRIME5 = U64(0x85EBCA77C2B2AE63), U64(0x27D4EB2F165667C5)

seed, step, draw = member("seed"), member("step"), native("wp_draw")


@register_jitable(forceinline=True)
def absorbed(state: Any, word: Any) -> Any:
    word = U64(word) * PRIME2
    state ^= (word << U64(31) | word >> U64(33)) * PRIME1
    return (state << U64(27) | state >> U64(37)) * PRIME1 + PRIME4


@register_jitable(forceinline=True)
def mixed(draws: Any, entity: Any, stream: Any) -> Any:
    """XXH64 of the key, before its last step, which leaves the high 32 bits as they are."""
    state = absorbed(U64(seed(draws)) + PRIME5 + U64(24), step(draws))
    state = absorbed(absorbed(state, entity), np.uint32(stream))
    state = (state ^ state >> U64(33)) * PRIME2
    return (state ^ state >> U64(29)) * PRIME3


def need_whole(*given: Any) -> None:
    if not all(isinstance(number, types.Integer) for number in given):
        raise errors.TypingError(f"expected whole numbers, but got {given}")


@overload_method(Draws, "uniform", **INLINE)
def _uniform(self: Any, entity: Any, stream: Any) -> Any:
    def uniform(self: Any, entity: Any, stream: Any) -> Any:
        state = mixed(self, entity, stream)
        return np.int64((state ^ state >> U64(32)) >> U64(11)) * 2.0**-53

    need_whole(entity, stream)
    return uniform


def _plain_draw(name: str, kind: int) -> None:
    def typed(self: Any, entity: Any, stream: Any) -> Any:
        def drawn(self: Any, entity: Any, stream: Any) -> Any:
            return draw(self, (entity, stream, kind, 0, 0.0))

        return drawn

    overload_method(Draws, name, **INLINE)(typed)


_plain_draw("normal", lib.WEFT_RANDOM_NORMAL_DOUBLE)
_plain_draw("exponential", lib.WEFT_RANDOM_EXPONENTIAL_DOUBLE)
BELOW, BINOMIAL = lib.WEFT_RANDOM_BELOW, lib.WEFT_RANDOM_BINOMIAL
POISSON, GAMMA = lib.WEFT_RANDOM_POISSON, lib.WEFT_RANDOM_GAMMA


@overload_method(Draws, "below", **INLINE)
def _below(self: Any, entity: Any, stream: Any, bound: Any) -> Any:
    def below(self: Any, entity: Any, stream: Any, bound: Any) -> Any:
        scaled = (mixed(self, entity, stream) >> U64(32)) * U64(bound)
        if 0 < bound <= np.int64(scaled & U64(0xFFFFFFFF)):  # Else it may have to draw again.
            return np.int64(scaled >> U64(32))
        return np.int64(draw(self, (entity, stream, BELOW, bound, 0.0)))

    need_whole(entity, stream, bound)
    return below


@overload_method(Draws, "binomial", **INLINE)
def _binomial(self: Any, entity: Any, stream: Any, trials: Any, probability: Any) -> Any:
    def binomial(self: Any, entity: Any, stream: Any, trials: Any, probability: Any) -> Any:
        return np.int64(draw(self, (entity, stream, BINOMIAL, trials, probability)))

    return binomial


@overload_method(Draws, "poisson", **INLINE)
def _poisson(self: Any, entity: Any, stream: Any, mean: Any) -> Any:
    def poisson(self: Any, entity: Any, stream: Any, mean: Any) -> Any:
        return np.int64(draw(self, (entity, stream, POISSON, 0, mean)))

    return poisson


@overload_method(Draws, "gamma", **INLINE)
def _gamma(self: Any, entity: Any, stream: Any, shape: Any) -> Any:
    def gamma(self: Any, entity: Any, stream: Any, shape: Any) -> Any:
        return draw(self, (entity, stream, GAMMA, 0, shape))

    return gamma
