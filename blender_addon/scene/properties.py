"""What the add-on's saved properties have in common."""

from collections.abc import Callable
from typing import Any

import bpy
from bpy.props import EnumProperty
from bpy.types import Context, PropertyGroup

MenuItems = list[tuple[str, str, str]]

# Without it, what is set on a linked character's override is gone after a reload.
OVERRIDABLE: dict[str, Any] = {"override": {"LIBRARY_OVERRIDABLE"}}
GROWABLE: dict[str, Any] = {"override": {"LIBRARY_OVERRIDABLE", "USE_INSERTION"}}
FIXED: dict[str, Any] = {"options": set()}  # cannot be keyframed


def menu_by_name(stored: str, items: Callable[[Any, Context], MenuItems], **labels: Any) -> Any:
    """A menu whose choice is saved by name, so that it survives a change in what is on offer."""

    def get(self: PropertyGroup) -> int:
        names = [item[0] for item in items(self, bpy.context)]
        return names.index(getattr(self, stored)) if getattr(self, stored) in names else 0

    def set_(self: PropertyGroup, place: int) -> None:
        setattr(self, stored, items(self, bpy.context)[place][0])

    return EnumProperty(items=items, get=get, set=set_, **labels, **FIXED, **OVERRIDABLE)
