"""`span`, a `range` for compiled loops that run only a few times.

LLVM unrolls and vectorises every loop whose length it can work out. Around two or three turns,
the added branches cost more than the loop. `span` hides its counter from the optimiser, and counts
without sign, which spares each index numba's test for negative values.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.extending import intrinsic, lower_builtin, models, register_model


class _Counter(types.SimpleIteratorType):
    def __init__(self) -> None:
        super().__init__("span counter", types.uint64)


class _Span(types.SimpleIterableType):
    def __init__(self) -> None:
        super().__init__("span", _Counter())


@register_model(_Span)
@register_model(_Counter)
class _Model(models.StructModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        start = types.int64 if isinstance(kind, _Span) else types.EphemeralPointer(types.int64)
        super().__init__(manager, kind, [("start", start), ("stop", types.int64)])


@intrinsic
def span(typing: Any, start: Any, stop: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return cgutils.make_anonymous_struct(builder, arguments)

    return _Span()(types.int64, types.int64), lower


@lower_builtin("getiter", _Span)
def _begin(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    start, stop = cgutils.unpack_tuple(builder, arguments[0], 2)
    return cgutils.make_anonymous_struct(builder, [cgutils.alloca_once_value(builder, start), stop])


@lower_builtin("iternext", _Counter)
@iternext_impl(RefType.UNTRACKED)
def _advance(context: Any, builder: Any, signature: Any, arguments: Any, result: Any) -> None:
    counter, stop = cgutils.unpack_tuple(builder, arguments[0], 2)
    current = builder.load(counter)
    result.set_valid(builder.icmp_signed("<", current, stop))
    result.yield_(current)
    identity = ir.FunctionType(current.type, [current.type])
    following = builder.add(current, current.type(1))
    hidden = builder.asm(identity, "", "=r,0", [following], side_effect=False)
    hidden.attributes.add("readnone")
    builder.store(hidden, counter)
