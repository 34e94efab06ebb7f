"""Caches that are freed with what they are about."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, TypeVar

Result = TypeVar("Result")

# Results that are kept of one function and one owner, for all tabs together.
KEPT = 8


def memoized(function: Callable[..., Result]) -> Callable[..., Result]:
    """The cache belongs to the first argument. One in the module would keep a study for good."""

    def call(owner: Any, *arguments: Any) -> Result:
        caches = vars(owner).setdefault("_memoized", {})
        if function not in caches:
            caches[function] = lru_cache(KEPT)(partial(function, owner))
        result: Result = caches[function](*arguments)
        return result

    return call
