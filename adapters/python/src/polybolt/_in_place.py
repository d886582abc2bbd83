"""Finds the values of state that the component still refers to, and rolls them back in place.

For example, after `self.seen = self.state["seen"]`, a rollback must change that same set and not replace it. A "part"
of a value is any mutable object in it, including the value itself.
"""

from __future__ import annotations

import gc
import sys
from collections import OrderedDict, deque
from enum import Enum
from functools import partial
from types import BuiltinFunctionType, FunctionType, MemberDescriptorType

from ._values import SCALARS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

_CONSTANTS = (type, Enum, FunctionType, BuiltinFunctionType, frozenset)
_CONTAINERS = (dict, list, set, deque, bytearray)


def _slots(value: object) -> list[MemberDescriptorType]:
    classes = [kind for kind in type(value).__mro__ if "__slots__" in vars(kind)]
    return [slot for kind in classes for slot in vars(kind).values() if isinstance(slot, MemberDescriptorType)]


def _can_change(value: object) -> bool:
    if isinstance(value, _CONTAINERS):
        return True
    if type(value) in SCALARS or isinstance(value, (tuple, *_CONSTANTS)):
        return False
    has_attributes = hasattr(value, "__dict__") or hasattr(value, "__slots__") or hasattr(value, "__setstate__")
    # An object that is hashed by its content, such as a UUID or a time zone, is assumed never to change.
    is_constant = type(value).__hash__ not in (None, object.__hash__) and not hasattr(value, "__dict__")
    return (has_attributes or hasattr(value, "__setitem__")) and not is_constant


def _parts(values: Iterable[Any]) -> list[Any]:
    """Returns the mutable objects among the values. For a tuple, it returns the mutable objects inside the tuple."""
    parts = []
    for value in values:
        if type(value) in SCALARS:
            continue
        if isinstance(value, tuple):
            parts += _parts(value)
        elif _can_change(value):
            parts.append(value)
    return parts


def _parts_inside(value: object) -> list[Any]:
    inside = gc.get_referents(value)
    return [] if SCALARS.issuperset(map(type, inside)) else _parts(inside)


def _references(parts: list[Any]) -> int:
    return max(map(sys.getrefcount, parts))


def _measure_unshared() -> int:
    holder: list[Any] = [[]]
    return _references(_parts(holder))


_UNSHARED = _measure_unshared() if hasattr(sys, "getrefcount") else None


def is_shared(holder: list[Any]) -> bool:
    """Returns True if something outside the value in `holder` refers to that value's mutable objects.

    `holder` is a list of one value. The test uses reference counts, so the caller must have no other reference to the
    value.
    """
    parts = _parts(holder)
    if parts and _UNSHARED is not None and isinstance(holder[0], tuple) and _references(holder) >= _UNSHARED:
        return True
    while parts:
        if _UNSHARED is None or _references(parts) > _UNSHARED:
            return True
        parts = [inner for part in parts for inner in _parts_inside(part)]
    return False


def remember(value: object) -> list[Callable[[], None]]:
    """Returns functions that, when called later, reset each mutable object in the value to its present content."""
    steps, seen, parts = [], set(), _parts([value])
    while parts:
        part = parts.pop()
        if id(part) not in seen:
            seen.add(id(part))
            steps.append(refiller(part, part))
            parts += _parts_inside(part)
    return steps


def reuse_parts(live: Any, saved: Any, seen: set[int]) -> None:
    """Makes `saved` reuse the objects inside `live`, so that the component's references to them stay valid.

    It looks for places where both hold a mutable object of the same type. At each such place, the object of `live` gets
    the saved content, and is then put into `saved`.
    """
    seen.add(id(live))
    if not isinstance(live, (dict, list)):
        live, saved = getattr(live, "__dict__", {}), getattr(saved, "__dict__", {})
    for place in range(min(len(live), len(saved))) if isinstance(live, list) else live.keys() & saved.keys():
        part = live[place]
        if type(part) is type(saved[place]) and _can_change(part) and id(part) not in seen:
            reuse_parts(part, saved[place], seen)
            refiller(part, saved[place])()
            saved[place] = part


def refiller(target: Any, source: Any) -> Callable[[], None]:
    """Returns a function that gives `target` the content and attributes that `source` has now.

    Both must have the same type.
    """
    refill_content = _content_refiller(target, source)
    attributes = dict(getattr(source, "__dict__", ()))
    slots = {}
    for slot in _slots(source):
        try:
            slots[slot] = slot.__get__(source)
        except AttributeError:
            continue

    def refill() -> None:
        refill_content()
        if hasattr(target, "__dict__"):
            vars(target).clear()
            vars(target).update(attributes)
        for slot, value in slots.items():
            slot.__set__(target, value)

    return refill


def _content_refiller(target: Any, source: Any) -> Callable[[], object]:
    if isinstance(source, dict):
        # Use `dict.update`, because a Counter's own `update` adds to the counts. An OrderedDict needs its own method to
        # keep its order.
        update = target.update if isinstance(target, OrderedDict) else partial(dict.update, target)
        return partial(_clear_and_add, target, update, dict(source))
    if isinstance(source, set):
        return partial(_clear_and_add, target, target.update, set(source))
    if isinstance(source, _CONTAINERS):
        return partial(_clear_and_add, target, target.extend, list(source))
    if hasattr(source, "__array_interface__") and hasattr(source, "flags") and source.shape == target.shape:
        # Copy into a NumPy array, because its `__setstate__` would free memory that views of the array still use.
        return partial(target.__setitem__, ..., source.copy()) if target.flags.writeable else lambda: None
    if hasattr(source, "typecode") and hasattr(source, "frombytes"):
        return partial(target.__setitem__, slice(None), source[:])
    if hasattr(type(source), "__setstate__"):
        # The content of this object can be reached only through pickling. `random.Random` is an example.
        import pickle

        recipe = source.__reduce_ex__(4)
        if len(recipe) > 2 and recipe[2] is not None:
            state = pickle.dumps(recipe[2])
            return lambda: target.__setstate__(pickle.loads(state))
    return lambda: None


def _clear_and_add(target: Any, add: Callable[[Any], object], items: object) -> None:
    target.clear()
    add(items)
