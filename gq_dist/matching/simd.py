"""Explicit vectors for numba kernels. LLVM lowers them to AVX-512, AVX2, SSE or NEON.

A *block* holds one 32-bit number for each of `WIDTH` consecutive vertices, and a *bundle* is one
block for each of `CHAINS` searches. A *wide* vector has `WIDEST` lanes on every CPU, and a
*chain vector* holds one number for each search. Operators
work lane by lane and stretch scalars and single blocks as NumPy would. No lane's result depends on
`WIDTH`, which is what keeps results equal across CPUs. Offsets count elements and are not checked.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from gq_dist.jit import cpu_features

CHAINS = 8
WIDEST = 16  # rows are padded to this on every CPU
WIDTH = WIDEST if "+avx512f" in cpu_features() else 8

_I32 = ir.IntType(32)
_ELEMENTS = {types.float32: ir.FloatType(), types.int32: _I32, types.boolean: ir.IntType(1)}


class Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int, count: int = 1) -> None:
        self.dtype, self.lanes, self.count = dtype, lanes, count
        self.part = ir.VectorType(_ELEMENTS[dtype], lanes)
        super().__init__(f"Vector({dtype}, {lanes}, {count})")

    def of(self, dtype: Any) -> "Vector":
        return Vector(dtype, self.lanes, self.count)


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.ArrayType(vector.part, vector.count))


def aligned_empty(size: int, dtype: Any) -> Any:
    """An array that starts on a cache line, so that no block straddles two."""
    raw = np.empty(size + WIDEST, dtype)
    skip = -raw.ctypes.data % 64 // raw.itemsize
    return raw[skip : skip + size]


def _shuffle(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_I32, len(lanes))(lanes))


def _splat(builder: Any, scalar: Any, lanes: int) -> Any:
    single = builder.insert_element(ir.VectorType(scalar.type, 1)(None), scalar, _I32(0))
    return _shuffle(builder, single, single, [0] * lanes)


def _parts(context: Any, builder: Any, value: Any, given: Any, like: Vector) -> list[Any]:
    """The LLVM vectors of an operand, stretched to the shape of `like`."""
    if isinstance(given, Vector):
        return [builder.extract_value(value, i % given.count) for i in range(like.count)]
    scalar = context.cast(builder, value, given, like.dtype)
    return [_splat(builder, scalar, like.lanes)] * like.count


def _pack(builder: Any, parts: list[Any]) -> Any:
    return cgutils.pack_array(builder, parts)


def _shape(*operands: Any) -> Vector | None:
    vectors = [operand for operand in operands if isinstance(operand, Vector)]
    return max(vectors, key=lambda vector: vector.count, default=None)


def _lanewise(function: Any, emit: Callable[..., Any], result: Any = None) -> None:
    """Teach numba `function(a, b)` where at least one side is a vector."""

    @type_callable(function)
    def typing(context: Any) -> Any:
        return lambda a, b: (shape := _shape(a, b)) and shape.of(result or shape.dtype)

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        shape = _shape(*signature.args)
        assert shape is not None
        sides = [
            _parts(context, builder, value, given, shape)
            for value, given in zip(arguments, signature.args, strict=True)
        ]
        real = shape.dtype == types.float32
        return _pack(builder, [emit(builder, real, a, b) for a, b in zip(*sides, strict=True)])

    for sides in ((Vector, Vector), (Vector, types.Number), (types.Number, Vector)):
        lower_builtin(function, *sides)(lower)


def _instruction(name: str) -> Callable[..., Any]:
    return lambda builder, real, a, b: getattr(builder, "f" * real + name)(a, b)


def _comparison(symbol: str) -> Callable[..., Any]:
    return lambda builder, real, a, b: (builder.fcmp_ordered if real else builder.icmp_signed)(
        symbol, a, b
    )


def _choice(symbol: str) -> Callable[..., Any]:
    return lambda builder, real, a, b: builder.select(
        _comparison(symbol)(builder, real, a, b), a, b
    )


def maximum(a: Any, b: Any) -> Any:
    raise NotImplementedError("only in compiled code")


def minimum(a: Any, b: Any) -> Any:
    raise NotImplementedError("only in compiled code")


for _name in ("add", "sub", "mul"):
    _lanewise(getattr(operator, _name), _instruction(_name))
    _lanewise(getattr(operator, "i" + _name), _instruction(_name))
for _name, _llvm in {
    "and_": "and_",
    "or_": "or_",
    "xor": "xor",
    "lshift": "shl",
    "rshift": "lshr",
}.items():
    _lanewise(getattr(operator, _name), _instruction(_llvm))
for _name, _symbol in {"eq": "==", "ne": "!=", "gt": ">", "ge": ">=", "lt": "<"}.items():
    _lanewise(getattr(operator, _name), _comparison(_symbol), types.boolean)
_lanewise(maximum, _choice(">"))
_lanewise(minimum, _choice("<"))


def _address(context: Any, builder: Any, array: Any, value: Any, offset: Any) -> Any:
    return builder.gep(context.make_array(array)(context, builder, value).data, [offset])


def _read(builder: Any, address: Any, part: Any) -> Any:
    return builder.load(builder.bitcast(address, part.as_pointer()), align=4)


def _filler(lanes: int, count: int) -> Any:
    def fill(typing: Any, scalar: Any) -> Any:
        shape = Vector(types.float32 if scalar in types.real_domain else types.int32, lanes, count)

        def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return _pack(builder, _parts(context, builder, arguments[0], scalar, shape))

        return shape(scalar), lower

    return intrinsic(fill)


def _loader(lanes: int, count: int) -> Any:
    def load(typing: Any, array: Any, offset: Any) -> Any:
        shape = Vector(array.dtype, lanes, count)

        def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            first = _address(context, builder, array, *arguments)
            addresses = [builder.gep(first, [_I32(i * WIDEST)]) for i in range(count)]
            return _pack(builder, [_read(builder, at, shape.part) for at in addresses])

        return shape(array, types.int64), lower

    return intrinsic(load)


full_block, load_block = _filler(WIDTH, 1), _loader(WIDTH, 1)
full_wide, load_wide = _filler(WIDEST, 1), _loader(WIDEST, 1)
full_chains, load_chains = _filler(CHAINS, 1), _loader(CHAINS, 1)
full_bundle, load_bundle = _filler(WIDTH, CHAINS), _loader(WIDTH, CHAINS)  # WIDEST apart


@intrinsic
def store(typing: Any, array: Any, offset: Any, vector: Any) -> Any:
    """The reverse of the loaders above."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        first = _address(context, builder, array, *arguments[:2])
        for i in range(vector.count):
            at = builder.bitcast(builder.gep(first, [_I32(i * WIDEST)]), vector.part.as_pointer())
            builder.store(builder.extract_value(arguments[2], i), at, align=4)

    if vector.dtype == array.dtype:
        return types.void(array, types.int64, vector), lower


@intrinsic
def load_rows(typing: Any, array: Any, offset: Any, rows: Any, at: Any) -> Any:
    """A bundle: for chain c, the block of `array` at `offset + rows[at + c]`."""
    shape = Vector(array.dtype, WIDTH, CHAINS)

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        base = _address(context, builder, array, *arguments[:2])
        first = _address(context, builder, rows, *arguments[2:])
        offsets = [builder.load(builder.gep(first, [_I32(c)])) for c in range(CHAINS)]
        return _pack(builder, [_read(builder, builder.gep(base, [o]), shape.part) for o in offsets])

    return shape(array, types.int64, rows, types.int64), lower


@intrinsic
def load_flags(typing: Any, words: Any, at: Any, bit: Any) -> Any:
    """A bundle of booleans: for chain c, `WIDTH` bits of `words[at + c]` from `bit` upwards."""
    shape = Vector(types.boolean, WIDTH, CHAINS)

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = _address(context, builder, words, *arguments[:2])
        shift = builder.trunc(arguments[2], _I32)
        lanes = ir.VectorType(_I32, WIDTH)
        probes = builder.shl(lanes([1 << i for i in range(WIDTH)]), _splat(builder, shift, WIDTH))
        loaded = [builder.load(builder.gep(first, [_I32(c)])) for c in range(CHAINS)]
        probed = [builder.and_(_splat(builder, word, WIDTH), probes) for word in loaded]
        return _pack(builder, [builder.icmp_signed("!=", each, lanes(None)) for each in probed])

    return shape(words, types.int64, types.int64), lower


@intrinsic
def gather(typing: Any, array: Any, offset: Any, indices: Any) -> Any:
    """Lane i is `array[offset + indices[i]]`."""
    shape = indices.of(array.dtype)

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        base = _address(context, builder, array, *arguments[:2])
        positions, result = builder.extract_value(arguments[2], 0), shape.part(None)
        for i in map(_I32, range(shape.lanes)):
            at = builder.zext(builder.extract_element(positions, i), ir.IntType(64))
            result = builder.insert_element(result, builder.load(builder.gep(base, [at])), i)
        return _pack(builder, [result])

    return shape(array, types.int64, indices), lower


@intrinsic
def where(typing: Any, condition: Any, a: Any, b: Any) -> Any:
    values, size = _shape(a, b), _shape(condition, a, b)
    assert values is not None and size is not None
    shape = size.of(values.dtype)

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        operands = [
            _parts(context, builder, value, given, shape)
            for value, given in zip(arguments, signature.args, strict=True)
        ]
        return _pack(builder, [builder.select(*three) for three in zip(*operands, strict=True)])

    return shape(condition, a, b), lower


@intrinsic
def reinterpret(typing: Any, vector: Any) -> Any:
    """The same bits as integers if they were floats, and the reverse."""
    shape = vector.of(types.int32 if vector.dtype == types.float32 else types.float32)

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        parts = _parts(context, builder, arguments[0], vector, vector)
        return _pack(builder, [builder.bitcast(part, shape.part) for part in parts])

    return shape(vector), lower


@intrinsic
def lane_numbers(typing: Any, like: Any) -> Any:
    shape = Vector(types.int32, like.lanes)

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _pack(builder, [shape.part(list(range(shape.lanes)))])

    return shape(like), lower


def _reducer(emit: Callable[..., Any]) -> Any:
    def reduce(typing: Any, vector: Any) -> Any:
        def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            part, real = builder.extract_value(arguments[0], 0), vector.dtype == types.float32
            while (half := part.type.count // 2) > 0:
                sides = [_shuffle(builder, part, part, list(range(i, i + half))) for i in (0, half)]
                part = emit(builder, real, *sides)
            return builder.extract_element(part, _I32(0))

        return vector.dtype(vector), lower

    return intrinsic(reduce)


greatest = _reducer(_choice(">"))
total = _reducer(_instruction("add"))  # of wide vectors only, or its rounding would follow WIDTH


@intrinsic
def greatest_by_chain(typing: Any, bundle: Any) -> Any:
    """A chain vector of each block's greatest lane.

    Blocks are folded in pairs, so all of them together take three instructions each.
    """
    shape = Vector(bundle.dtype, CHAINS)

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        parts = _parts(context, builder, arguments[0], bundle, bundle)
        real = bundle.dtype == types.float32

        def fold(first: Any, second: Any, lanes: list[int], apart: int) -> Any:
            sides = [_shuffle(builder, first, second, [i + d for i in lanes]) for d in (0, apart)]
            return _choice(">")(builder, real, *sides)

        # Within 128 bits first, where shuffles are cheapest: four blocks end in four lanes.
        for picks, apart in (((0, WIDTH, 1, WIDTH + 1), 2), ((0, 1, WIDTH, WIDTH + 1), 2)):
            lanes = [quad + pick for quad in range(0, WIDTH, 4) for pick in picks]
            parts = [fold(a, b, lanes, apart) for a, b in zip(parts[::2], parts[1::2], strict=True)]
        while parts[0].type.count * len(parts) > CHAINS:
            size = parts[0].type.count
            if len(parts) == 1:
                parts *= 2
                span = size
            else:
                span = 2 * size
            lanes = [pair + i for pair in range(0, span, 8) for i in range(4)]
            parts = [fold(a, b, lanes, 4) for a, b in zip(parts[::2], parts[1::2], strict=True)]
        while len(parts) > 1:
            lanes = list(range(2 * parts[0].type.count))
            pairs = zip(parts[::2], parts[1::2], strict=True)
            parts = [_shuffle(builder, a, b, lanes) for a, b in pairs]
        return _pack(builder, parts)

    return shape(bundle), lower
