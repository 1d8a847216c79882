"""The add-on's page in Blender's preferences."""

from bpy.types import AddonPreferences, Context

from .. import compat
from ..scene.preferences import Preferences


class PreferencesPage(Preferences, AddonPreferences):
    bl_idname = compat.ADDON

    def draw(self, context: Context) -> None:
        from ..scene import catalogue

        self.layout.row().prop(self, "device", expand=True)
        self.layout.prop(self, "model", placeholder="Embedded")
        self.layout.prop(self, "gestures", placeholder="~/.mdt-a2g/gestures")
        entry = catalogue.current()
        if entry.manifest:
            self.layout.label(text=f"{entry.manifest.name}: {entry.manifest.licence}")
            self.layout.label(text=f"Trained on {entry.manifest.credits}")
        else:
            self.layout.label(text=entry.problem, icon="ERROR")
