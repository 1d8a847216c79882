"""Saving the animator's own gestures."""

from bpy.props import BoolProperty, IntProperty, StringProperty
from bpy.types import Context, Event

from ..jobs.session import status
from ..scene.character import active_rig
from .base import Command


class SaveGesture(Command):
    """Save the arms, fingers, chest and head as a gesture, to use as [name] on any rig"""

    bl_idname = "a2g.save_gesture"
    bl_label = "Save as Gesture"
    bl_options = set()  # it writes a file, and leaves nothing to undo

    name: StringProperty(
        name="Name", description="What to write in brackets", options={"SKIP_SAVE"}
    )
    words: StringProperty(
        name="Words",
        description="Words or phrases that set it off by themselves, with commas between them",
        options={"SKIP_SAVE"},
    )
    use_range: BoolProperty(
        name="Range of Frames",
        description="Save the motion between two frames, and not the present pose",
        options={"SKIP_SAVE"},
    )
    frame_start: IntProperty(name="Start", description="Its first frame", options={"SKIP_SAVE"})
    frame_end: IntProperty(name="End", description="Its last frame", options={"SKIP_SAVE"})
    replace: BoolProperty(
        name="Replace", description="Overwrite your gesture of this name", options={"SKIP_SAVE"}
    )

    def invoke(self, context: Context, event: Event) -> set[str]:
        self.frame_start, self.use_range = context.scene.frame_current, False
        self.frame_end = self.frame_start + context.scene.render.fps
        return {*context.window_manager.invoke_props_dialog(self, width=360)}

    def draw(self, context: Context) -> None:
        self.layout.use_property_split = True
        for field in ("name", "words", "use_range"):
            self.layout.prop(self, field)
        column = self.layout.column(align=True)
        column.active = self.use_range
        column.prop(self, "frame_start")
        column.prop(self, "frame_end")
        self.layout.prop(self, "replace")

    def act(self, context: Context) -> None:
        from ..scene.own_gestures import save_gesture

        is_set = self.properties.is_property_set
        is_range = self.use_range if is_set("use_range") else is_set("frame_end")
        span = (self.frame_start, self.frame_end) if is_range else None
        words = [phrase.strip() for phrase in self.words.split(",") if phrase.strip()]
        path = save_gesture(active_rig(context), self.name, words, span, self.replace)
        status.summary = f"Saved; write [{path.stem}] in a transcript"
        self.report({"INFO"}, f"Saved {path}")


CLASSES = (SaveGesture,)
