"""Reading a wp_slot, and making arrays of the memory that it points at, in LLVM's terms."""

from __future__ import annotations

import math
from typing import Any

from llvmlite import binding, ir
from numba.core import cgutils, errors, types
from numba.extending import intrinsic

from .._native import ffi, lib

INLINE = {"jit_options": {"forceinline": True}}
WORD = ir.IntType(64)
SLOT_SIZE = ffi.sizeof("wp_slot")


def word(builder: Any, slot: Any, *member: str | int) -> Any:
    """Loads a 64-bit member of the slot."""
    address = cgutils.pointer_add(
        builder, slot, ffi.offsetof("wp_slot", *member), WORD.as_pointer()
    )
    loaded = builder.load(address)
    if member == ("count",):
        loaded.set_metadata("range", builder.module.add_metadata([WORD(0), WORD(2**32)]))
    return loaded


def data_of(builder: Any, slot: Any) -> Any:
    """Loaded as a pointer: LLVM cannot tell that two pointers made from one integer are equal."""
    offset = ffi.offsetof("wp_slot", "data")
    return builder.load(cgutils.pointer_add(builder, slot, offset, cgutils.voidptr_t.as_pointer()))


def slot_after(builder: Any, slot: Any, places: int) -> Any:
    return cgutils.pointer_add(builder, slot, places * SLOT_SIZE)


def make_array(
    context: Any, builder: Any, of: Any, address: Any, count: Any, stride: Any = None
) -> Any:
    """An array of `count` values of a Slot. For lanes, `stride` leads from one to the next."""
    array = context.make_array(of.array)(context, builder)
    inner = [math.prod(of.shape[axis + 1 :]) for axis in range(len(of.shape))]
    if of.lanes:
        strides = [WORD(of.itemsize), *(builder.mul(stride, WORD(n)) for n in inner)]
    else:
        strides = [WORD(of.itemsize * n) for n in (math.prod(of.shape), *inner)]
    context.populate_array(
        array,
        data=builder.bitcast(address, array.data.type),
        shape=[count, *map(WORD, of.shape)],
        strides=strides,
        itemsize=WORD(of.itemsize),
        meminfo=None,
    )
    return array._getvalue()


def slot_array(context: Any, builder: Any, of: Any, slot: Any, count: Any = None) -> Any:
    count = word(builder, slot, "count") if count is None else count
    stride = word(builder, slot, "stride") if of.lanes else None
    return make_array(context, builder, of, data_of(builder, slot), count, stride)


def member(*path: str | int, constant: bool = True) -> Any:
    """A function for compiled code that gives a member of a handle's slot."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        loaded = word(builder, given[0], *path)
        if constant:  # while the kernel runs, so LLVM may take the load out of a loop
            loaded.set_metadata("invariant.load", builder.module.add_metadata([]))
        return loaded

    return intrinsic(lambda context, handle: (types.int64(handle), generate))


def array_maker(attribute: str) -> Any:
    """A function for compiled code that gives an array of a handle's values at an address."""

    def typed(context: Any, handle: Any, address: Any, count: Any) -> Any:
        of = getattr(handle, attribute)

        def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
            start = builder.inttoptr(given[1], cgutils.voidptr_t)
            return make_array(context, builder, of, start, given[2])

        return of.array(handle, types.int64, types.int64), generate

    return intrinsic(typed)


def _scalar(ctype: Any) -> Any:
    if ctype.kind == "pointer":
        return types.int64
    return {"void": types.void, "double": types.float64, "uint64_t": types.uint64}.get(
        ctype.cname, types.int64
    )


def function_address(name: str) -> None:
    """Lets compiled code call a function of kernel.h by its name."""
    binding.add_symbol(name, int(ffi.cast("uintptr_t", ffi.addressof(lib, name))))


def native(name: str) -> Any:
    """A function of kernel.h for compiled code. It takes the handle, and a tuple of the rest."""
    function_address(name)
    ctype = ffi.typeof(getattr(lib, name))
    result, parameters = _scalar(ctype.result), [_scalar(arg) for arg in ctype.args[1:]]

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        rest = zip(cgutils.unpack_tuple(builder, given[1]), signature.args[1], parameters)
        values = [given[0], *(context.cast(builder, *cast) for cast in rest)]
        returned = ir.VoidType() if result == types.void else context.get_value_type(result)
        prototype = ir.FunctionType(returned, [value.type for value in values])
        value = builder.call(
            cgutils.get_or_insert_function(builder.module, prototype, name), values
        )
        return context.get_dummy_value() if result == types.void else value

    def typed(context: Any, handle: Any, rest: Any) -> Any:
        # A float in place of an entity or an index is a mistake, and so is anything but a number.
        for given, wanted in zip(rest, parameters):
            if not isinstance(given, types.Number if wanted == types.float64 else types.Integer):
                raise errors.TypingError(f"expected {wanted}, but got {given}")
        return result(handle, rest), generate

    return intrinsic(typed)


@intrinsic
def newborn(context: Any, births: Any) -> Any:
    """The arrays of the slots that follow that of the births."""
    result = types.Tuple([of.array for of in births.detail])

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        slots = enumerate(births.detail, 1)
        arrays = [
            slot_array(context, builder, of, slot_after(builder, given[0], i)) for i, of in slots
        ]
        return context.make_tuple(builder, result, arrays)

    return result(births), generate
