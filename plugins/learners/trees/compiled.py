"""Decorators for compiled code that allocates nothing, and so need not count references.

A tree is a dozen arrays. Counting references to them, and building a Python entry point for each
helper, would cost more than the work itself.
"""

from typing import Any, cast

import numba
from numba import types

from workbench.compiled import FunctionT, _compile


def bare_kernel(function: FunctionT) -> FunctionT:
    """An entry point from Python, kept on disk."""
    return _compile(function, _nrt=False)


def bare_inline(function: FunctionT) -> FunctionT:
    """A helper that runs for every row, compiled into its callers."""
    return _helper(function, forceinline=True)


def bare_helper(function: FunctionT) -> FunctionT:
    """A helper that runs now and then."""
    return _helper(function, forceinline=False)


def _helper(function: FunctionT, forceinline: bool) -> FunctionT:
    options = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    helper = numba.njit(function, error_model="numpy", forceinline=forceinline, **options)
    resolve = helper.get_call_template
    # Otherwise it is compiled again for each width of integer, and for each constant, passed to it.
    helper.get_call_template = lambda kinds, named: resolve(tuple(map(_widened, kinds)), named)
    return cast(FunctionT, helper)


def _widened(kind: Any) -> Any:
    return types.int64 if isinstance(kind, types.Integer) else types.unliteral(kind)
