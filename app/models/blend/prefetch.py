"""Software prefetching for kernels that read scattered rows of tables too large for the processor's caches."""

from typing import Any

import numba
from llvmlite import ir
from numba.extending import intrinsic

LINE = 16  # elements of four bytes in a cache line


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), ir.IntType(8).as_pointer())
        reading, keeping, of_data = (ir.IntType(32)(flag) for flag in (0, 3, 1))
        type_ = ir.FunctionType(ir.VoidType(), [address.type, *[reading.type] * 3])
        builder.call(
            builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=type_), [address, reading, keeping, of_data]
        )

    return numba.void(array, numba.int64), generate


prefetch: Any = intrinsic(_prefetch)
"""`prefetch(array, index)` starts to load the cache line at a flat index of a contiguous array. It never faults."""
