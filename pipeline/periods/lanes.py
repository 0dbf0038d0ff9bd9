"""A Numba type for eight single-precision complex numbers held in vector registers.

Numba does not vectorise a Fourier butterfly by itself. With this type, a scalar algorithm runs
on eight problems at once. LLVM lowers it to whatever the CPU has (SSE, AVX, NEON).
In memory, a row of an ``(n, 2, WIDTH)`` float32 array holds the real, then the imaginary parts.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 8

_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_FUSABLE = ("contract",)
Pair = tuple[ir.Value, ir.Value]


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("ComplexLanes")


_LANES = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, ir.ArrayType(_VECTOR, 2))


@intrinsic
def load(_: Any, array: Any, row: Any) -> Any:
    """``array[row]``, unchecked."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> ir.Value:
        pointers = _row_pointers(context, builder, signature, arguments, 2)
        return _pack(builder, *(builder.load(pointer, align=4) for pointer in pointers))

    return _LANES(array, types.intp), generate


@intrinsic
def store(_: Any, array: Any, row: Any, lanes: Any) -> Any:
    """``array[row] = lanes``, unchecked."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointers = _row_pointers(context, builder, signature, arguments, 2)
        for part, pointer in zip(_unpack(builder, arguments[2]), pointers, strict=True):
            builder.store(part, pointer, align=4)

    return types.void(array, types.intp, lanes), generate


@intrinsic
def store_power(_: Any, array: Any, row: Any, lanes: Any) -> Any:
    """``array[WIDTH * row : WIDTH * (row + 1)] = abs(lanes) ** 2``, unchecked."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        (pointer,) = _row_pointers(context, builder, signature, arguments, 1)
        squares = [builder.fmul(x, x, flags=_FUSABLE) for x in _unpack(builder, arguments[2])]
        builder.store(builder.fadd(*squares, flags=_FUSABLE), pointer, align=4)

    return types.void(array, types.intp, lanes), generate


@intrinsic
def times_i(_: Any, lanes: Any) -> Any:
    """``1j * lanes``, without the multiplications."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> ir.Value:
        real, imaginary = _unpack(builder, arguments[0])
        return _pack(builder, builder.fneg(imaginary), real)

    return _LANES(lanes), generate


def _row_pointers(
    context: Any, builder: Any, signature: Any, arguments: Any, vectors_per_row: int
) -> list[ir.Value]:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    row = arguments[1]
    first = builder.mul(row, row.type(vectors_per_row * WIDTH))
    starts = [builder.add(first, row.type(part * WIDTH)) for part in range(vectors_per_row)]
    return [builder.bitcast(builder.gep(data, [start]), _VECTOR.as_pointer()) for start in starts]


def _pack(builder: Any, *parts: ir.Value) -> ir.Value:
    return cgutils.pack_array(builder, parts)


def _unpack(builder: Any, pair: ir.Value) -> Pair:
    return builder.extract_value(pair, 0), builder.extract_value(pair, 1)


def _broadcast(builder: Any, scalar: ir.Value) -> ir.Value:
    index = ir.IntType(32)
    vector = builder.insert_element(_VECTOR(ir.Undefined), scalar, index(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(index, WIDTH)(None))


def _add(builder: Any, left: Pair, right: ir.Value) -> list[ir.Value]:
    pairs = zip(left, _unpack(builder, right), strict=True)
    return [builder.fadd(*pair, flags=_FUSABLE) for pair in pairs]


def _subtract(builder: Any, left: Pair, right: ir.Value) -> list[ir.Value]:
    pairs = zip(left, _unpack(builder, right), strict=True)
    return [builder.fsub(*pair, flags=_FUSABLE) for pair in pairs]


def _scale(builder: Any, left: Pair, right: ir.Value) -> list[ir.Value]:
    return [builder.fmul(part, _broadcast(builder, right), flags=_FUSABLE) for part in left]


def _multiply(builder: Any, left: Pair, right: ir.Value) -> list[ir.Value]:
    parts = [x if x.type == _VECTOR else _broadcast(builder, x) for x in _unpack(builder, right)]
    rr, ri, ir_, ii = (builder.fmul(x, y, flags=_FUSABLE) for x in left for y in parts)
    return [builder.fsub(rr, ii, flags=_FUSABLE), builder.fadd(ri, ir_, flags=_FUSABLE)]


def _define(operation: Any, right_type: Any, emit: Callable[..., list[ir.Value]]) -> None:
    @type_callable(operation)
    def typer(_: Any) -> Any:
        return lambda left, right: _LANES if (left, right) == (_LANES, right_type) else None

    @lower_builtin(operation, _LANES, right_type)
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> ir.Value:
        return _pack(builder, *emit(builder, _unpack(builder, arguments[0]), arguments[1]))


_define(operator.add, _LANES, _add)
_define(operator.sub, _LANES, _subtract)
_define(operator.mul, _LANES, _multiply)
_define(operator.mul, types.complex64, _multiply)
_define(operator.mul, types.float32, _scale)
