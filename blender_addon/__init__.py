"""MDT-A2G for Blender: body and finger animation from speech.

Enabling the add-on must be instant, so the modules named here leave numpy and the core unloaded,
and import the modules that need them on first use.
"""

import sys

import bpy

from . import batch, panels, preferences, session, settings
from .operators import bones, choices, generate, scene_setup

# After an update Blender imports the add-on anew, but would leave the old core loaded.
for _name in [name for name in sys.modules if name.partition(".")[0] == "mdt_a2g"]:
    del sys.modules[_name]

_CLASSES = (
    preferences.Preferences,
    *settings.CLASSES,
    *scene_setup.CLASSES,
    *generate.CLASSES,
    *choices.CLASSES,
    *bones.CLASSES,
    *panels.CLASSES,
)


def register() -> None:
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    settings.register()
    session.register()
    batch.register()


def unregister() -> None:
    batch.unregister()
    session.unregister()
    settings.unregister()
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
