"""Arithmetic in forms that vectorise. exp and log are good to the last digit or two; the library's would stop that."""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, type_callable

from pdg_bridge._model.arrays import Floats
from pdg_bridge._trees.compiled import helper, summing_helper

LANES = 16  # columns in one pass; more would only fall out of the cache
_UNDERFLOW = -700.0  # exp of anything lower is taken as 0, which also keeps slow subnormal numbers out
_LN2_HIGH = math.floor(math.log(2) * 2**32) / 2**32  # its product with an exponent is exact
_LN2_LOW = 1.9082149292705877e-10  # the rest of log 2
_ROUNDER = 1.5 * 2.0**52  # adding this leaves the nearest whole number in the low bits
_ROUNDER_BITS, _ROOT_HALF_BITS = np.array([_ROUNDER, math.sqrt(0.5)]).view(np.int64).tolist()
_EXP_SERIES = tuple(1 / math.factorial(n) for n in range(13, -1, -1))
_ATANH_SERIES = tuple(2 / n for n in range(21, 0, -2))


@helper
def exp(x: float) -> float:
    """Return exp(x) for x <= 0, as 2**k exp(r) with |r| <= log(2) / 2."""
    rounded = x * (1 / math.log(2)) + _ROUNDER
    k = rounded - _ROUNDER
    r = (x - k * _LN2_HIGH) - k * _LN2_LOW if x > _UNDERFLOW else 0.0
    total = 0.0
    for n in range(len(_EXP_SERIES)):
        total = total * r + _EXP_SERIES[n]
    bits = np.float64(total).view(np.int64) + (np.float64(rounded).view(np.int64) << 52)
    return np.int64(bits).view(np.float64) if x > _UNDERFLOW else 0.0


@helper
def log(x: float) -> float:
    """Return log(x) for a finite x >= 1, as k log(2) + 2 atanh((m - 1) / (m + 1)) with m = x / 2**k near 1."""
    bits = np.float64(x).view(np.int64)
    k = (bits - _ROOT_HALF_BITS) >> 52
    m = np.int64(bits - (k << 52)).view(np.float64)
    s, total = (m - 1) / (m + 1), 0.0
    for n in range(len(_ATANH_SERIES)):
        total = total * (s * s) + _ATANH_SERIES[n]
    return (np.int64(k + _ROUNDER_BITS).view(np.float64) - _ROUNDER) * math.log(2) + s * total


@summing_helper
def sum_of(values: Floats, start: np.uint64, count: int) -> float:
    """Return the sum of a stretch."""
    total = 0.0
    for i in range(count):
        total += values[start + i]
    return total


def add_lanes(lanes: Floats, to: np.uint64, weight: float, origin: np.uint64) -> None:
    """Add a multiple of one row to another, in a C-ordered array with `LANES` columns."""
    lanes[to] += weight * lanes[origin]


@type_callable(add_lanes)
def _type_of_add_lanes(_: Any) -> Any:
    return lambda lanes, to, weight, origin: types.void


@lower_builtin(add_lanes, types.float64[:, ::1], types.uint64, types.float64, types.uint64)
def _add_lanes_as_vectors(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """A compiled loop would test the two rows for overlap each time, which takes longer than the sum."""
    lanes, to, weight, origin = arguments
    vector, index = ir.VectorType(ir.DoubleType(), LANES), ir.IntType(32)
    rows = builder.bitcast(context.make_array(signature.args[0])(context, builder, lanes).data, vector.as_pointer())
    first = builder.insert_element(vector(None), weight, index(0))
    weights = builder.shuffle_vector(first, first, ir.VectorType(index, LANES)(None))
    added, target = builder.fmul(weights, builder.load(builder.gep(rows, [origin]), align=8)), builder.gep(rows, [to])
    builder.store(builder.fadd(builder.load(target, align=8), added), target, align=8)
    return context.get_dummy_value()
