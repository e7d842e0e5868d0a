"""Compiling a Python function, and the C entry that calls it with arguments made from slots."""

from __future__ import annotations

import functools
import inspect
import itertools
from collections.abc import Iterator
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, is_jitted

from .._errors import ArgumentError
from .._native import ffi, lib
from .._systems import Batch
from .._terms import Term
from . import draws, methods  # noqa: F401 (they give the handles their methods)
from .arguments import Argument, Group, Rows, Value, term_argument
from .memory import WORD, data_of, function_address, slot_after, slot_array, word
from .messages import compile_error
from .types import Births, Slot

function_address("wp_fail")

ENTITIES = Slot(np.dtype(np.uint64), False)
SCALARS = {"dt": types.float32, "step": types.int64, "tick": types.int64, "time": types.float64}
BATCH = types.NamedTuple([types.int64, ENTITIES.array, *SCALARS.values()], Batch)


def _type_of(argument: Argument) -> Any:
    if isinstance(argument, Group):
        return types.BaseTuple.from_types(list(map(_type_of, argument.members)), argument.kind)
    if isinstance(argument, Rows):
        return argument.slot.array
    return argument.slot.element if isinstance(argument, Value) else argument


def _build(context: Any, builder: Any, argument: Argument, slots: Iterator[Any], rows: Any) -> Any:
    result = _type_of(argument)
    if isinstance(argument, Group):
        members = [_build(context, builder, member, slots, rows) for member in argument.members]
        return context.make_tuple(builder, result, members)
    slot = next(slots)
    if isinstance(argument, Rows):
        count = rows if argument.length is None else WORD(argument.length)
        return slot_array(
            context, builder, argument.slot, slot, None if argument.optional else count
        )
    if isinstance(argument, Value):
        stored = builder.bitcast(data_of(builder, slot), context.get_data_type(result).as_pointer())
        return context.unpack_value(builder, result, stored)
    for _ in argument.detail if isinstance(argument, Births) else ():
        next(slots)
    return slot


def _build_batch(context: Any, builder: Any, slot: Any, rows: Any) -> Any:
    members = [rows, slot_array(context, builder, ENTITIES, slot, rows)]
    batch = builder.inttoptr(word(builder, slot, "batch"), slot.type)
    for name, scalar in SCALARS.items():
        at = context.get_value_type(scalar).as_pointer()
        members.append(
            builder.load(cgutils.pointer_add(builder, batch, ffi.offsetof("weft_batch", name), at))
        )
    return context.make_tuple(builder, BATCH, members)


def _report(context: Any, builder: Any, status: Any, slot: Any) -> None:
    python = context.get_python_api(builder)
    gil = python.gil_ensure()
    context.call_conv.raise_error(builder, python, status)
    prototype = ir.FunctionType(ir.VoidType(), [slot.type])
    builder.call(cgutils.get_or_insert_function(builder.module, prototype, "wp_fail"), [slot])
    python.gil_release(gil)


@functools.cache
def _jitted(function: Any) -> Any:
    if is_jitted(function):
        return function
    return numba.njit(function, boundscheck=True, error_model="numpy", forceinline=True)


@functools.cache
def _entry(function: Any, arguments: tuple[Argument, ...]) -> Any:
    """Worlds with the same types share it, so replicates compile nothing."""
    parameters = (BATCH, *map(_type_of, arguments))
    dispatcher = _jitted(function)
    dispatcher.compile(parameters)
    compiled = dispatcher.overloads[parameters]

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        first = given[0]
        slots = (slot_after(builder, first, i) for i in itertools.count(1))
        # One length for every column, so that LLVM can drop the checks of a loop over the rows.
        rows = word(builder, first, "count")
        values = [_build_batch(context, builder, first, rows)]
        values += [_build(context, builder, argument, slots, rows) for argument in arguments]
        context.add_linking_libs([compiled.library])
        status, _ = context.call_internal_no_propagate(
            builder, compiled.fndesc, compiled.signature, values
        )
        with cgutils.if_unlikely(builder, status.is_error):
            _report(context, builder, status, first)
        return context.get_dummy_value()

    if compiled.signature.return_type != types.none:
        raise ArgumentError(f"{function.__name__} returns a value, which a kernel may not")
    call = intrinsic(lambda context, slots: (types.none(slots), generate))
    # Each layer is optimised in turn. The first drops the checks, and the second needs them gone to
    # vectorise, and to take work out of the loop.
    inner = numba.njit(lambda slots: call(slots), forceinline=True)
    return numba.cfunc(types.void(types.voidptr))(lambda slots: inner(slots))


def prepare(kernel: Any, function: Any, terms: list[Term], by_tick: bool, salt: int) -> object:
    """Fills a wp_kernel, and returns what must be held as long as it is used."""
    arguments, plans, position = [], [{"role": lib.WP_ENTITIES}], 0
    for term in terms:
        if term._role != "filter":
            argument, more = term_argument(term, position, salt)
            arguments.append(argument)
            plans += more
        position += len(term._native)
    source = getattr(function, "py_func", function)
    if (
        not inspect.isfunction(source)
        or len(inspect.signature(source).parameters) != len(arguments) + 1
    ):
        raise ArgumentError("a kernel is a plain function, with one parameter for each argument")
    try:
        entry = _entry(function, tuple(arguments))
    except ArgumentError:
        raise
    except Exception as error:  # Numba's have no common base.
        raise compile_error(function, terms, error) from None
    held = ffi.new("wp_plan[]", [{**plan, "by_tick": by_tick} for plan in plans])
    kernel.entry = ffi.cast("void (*)(wp_slot *)", entry.address)
    kernel.plans, kernel.plan_count = held, len(plans)
    return held
