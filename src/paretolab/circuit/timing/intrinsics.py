"""A few operations written as LLVM instructions, because timing spends its time in them."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from paretolab.circuit.compiling import inner
from paretolab.circuit.library.tables import GRID

# Callers leave out the first argument, which Numba's own annotations do not know.
intrinsic: Callable[[Any], Callable[..., Any]] = extending.intrinsic

_LOG2_E = 1.4426950408889634


@intrinsic
def _power_of_two(typing: Any, exponent: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        whole = ir.IntType(64)
        biased = builder.add(arguments[0], whole(1023))
        return builder.bitcast(builder.shl(biased, whole(52)), ir.DoubleType())

    return types.float64(types.int64), generate


@inner
def exp(x: float) -> float:
    """Continuous and within 4e-6 of the true value, for x clipped to [-600, 60]."""
    y = min(max(x, -600.0), 60.0) * _LOG2_E + 1024
    whole = int(y)
    f = y - whole
    fraction = 1 + f * (0.69303212 + f * (0.24137976 + f * (0.05203237 + f * 0.01355575)))
    return fraction * _power_of_two(whole - 1024)


@intrinsic
def ones_in(typing: Any, value: Any) -> Any:
    return value(value), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@intrinsic
def between_loads(typing: Any, table: Any, row: Any, column: Any, share: Any) -> Any:
    """The four entries of an arc's table at one row, a share of the way to the next column."""
    result = types.UniTuple(types.float32, 4)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        whole, lanes = ir.IntType(64), ir.VectorType(ir.FloatType(), 4)
        first = builder.add(builder.mul(arguments[1], whole(GRID)), arguments[2])
        entries = builder.bitcast(data, lanes.as_pointer())
        low, high = (
            builder.load(builder.gep(entries, [builder.add(first, whole(i))]), align=4)
            for i in (0, 1)
        )
        shares = lanes(ir.Undefined)
        for lane in range(4):
            shares = builder.insert_element(shares, arguments[3], whole(lane))
        blend = builder.fadd(low, builder.fmul(shares, builder.fsub(high, low)))
        values = [builder.extract_element(blend, whole(lane)) for lane in range(4)]
        return cgutils.pack_array(builder, values)

    return result(table, types.int64, types.int64, types.float32), generate
