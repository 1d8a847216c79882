"""The choices that belong to a machine rather than to a scene."""

from typing import cast

import bpy
from bpy.props import EnumProperty, StringProperty

DEVICES = (
    ("auto", "Auto", "Whichever is faster for the job; the CPU if there is no usable GPU"),
    ("gpu", "GPU", "Always the graphics card, through WebGPU"),
    ("cpu", "CPU", "Always the processor"),
)


class Preferences(bpy.types.AddonPreferences):
    bl_idname = __package__

    device: EnumProperty(name="Device", description="Where the network runs", items=DEVICES)
    model: StringProperty(
        name="Model",
        description="A model file (.a2g) to use in place of the embedded one",
        subtype="FILE_PATH",
    )

    def draw(self, context: bpy.types.Context) -> None:
        from . import catalogue

        self.layout.row().prop(self, "device", expand=True)
        self.layout.prop(self, "model", placeholder="Embedded")
        entry = catalogue.current()
        if entry.manifest:
            self.layout.label(text=f"{entry.manifest.name}: {entry.manifest.licence}")
            self.layout.label(text=f"Trained on {entry.manifest.credits}")
        else:
            self.layout.label(text=entry.problem, icon="ERROR")


def preferences() -> Preferences:
    return cast(Preferences, bpy.context.preferences.addons[__package__].preferences)


def model_path() -> str | None:
    return bpy.path.abspath(preferences().model) or None
