"""Eight float32 values that a kernel loads, adds, multiplies and stores as one.

The compiler vectorises long loops by itself, but a loop over 4 or 20 classes is too short for it.
These few instructions say it outright, and LLVM maps them to what the processor has.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 8
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("lanes")


_lanes = _LanesType()
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Where `array[start:]` begins, for arguments `(array, start, ...)`."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    start = context.cast(builder, arguments[1], signature.args[1], types.intp)
    if context.enable_boundscheck:
        for index in (start, builder.add(start, start.type(LANES - 1))):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    return builder.bitcast(builder.gep(array.data, [start]), _VECTOR.as_pointer())


@intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    """`array[start : start + LANES]`, of a contiguous float32 array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return _lanes(array, start), generate


@intrinsic
def store(_: Any, array: Any, start: Any, value: Any) -> Any:
    """`array[start : start + LANES] = value`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(array, start, _lanes), generate


@intrinsic
def repeat(_: Any, number: Any) -> Any:
    """`number` in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    return _lanes(types.float32), generate


@intrinsic
def add(_: Any, left: Any, right: Any) -> Any:
    """The sum, lane by lane."""
    return _lanes(_lanes, _lanes), lambda _, builder, __, arguments: builder.fadd(*arguments)


@intrinsic
def multiply(_: Any, left: Any, right: Any) -> Any:
    """The product, lane by lane."""
    return _lanes(_lanes, _lanes), lambda _, builder, __, arguments: builder.fmul(*arguments)


@intrinsic
def maximum(_: Any, left: Any, right: Any) -> Any:
    """The larger, lane by lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments), *arguments)

    return _lanes(_lanes, _lanes), generate


@intrinsic
def sum_of(_: Any, value: Any) -> Any:
    """The sum of the lanes, added in pairs."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        terms = [builder.extract_element(arguments[0], ir.IntType(32)(k)) for k in range(LANES)]
        while len(terms) > 1:
            terms = list(map(builder.fadd, terms[::2], terms[1::2]))
        return terms[0]

    return types.float32(_lanes), generate
