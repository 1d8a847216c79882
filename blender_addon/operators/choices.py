"""Choosing among takes, and marking the poses that they must hit."""

from bpy.props import IntProperty, StringProperty

from ..compat import Blender
from ..settings import active_rig
from . import Action


class UseTake(Action):
    """Play this take of the line"""

    bl_idname = "a2g.use_take"
    bl_label = "Use Take"

    action: StringProperty(description="The name of the take's action")

    def act(self, context: Blender) -> None:
        from mdt_a2g import InputError

        from .. import takes

        armature = active_rig(context)
        found = [
            t for t in armature.a2g.takes if t.line and t.action and t.action.name == self.action
        ]
        if not found:
            raise InputError(f"{armature.name!r} has no take named {self.action!r}")
        takes.play(armature, found[0], context.scene.a2g.placement == "NLA")


class MarkPose(Action):
    """Remember the present pose at the current frame. The next takes pass through it"""

    bl_idname = "a2g.mark_pose"
    bl_label = "Mark Pose"

    def act(self, context: Blender) -> None:
        from ..marks import mark_present_pose

        mark_present_pose(active_rig(context), context.scene.frame_current)


class UnmarkPose(Action):
    """Let the next takes ignore this pose"""

    bl_idname = "a2g.unmark_pose"
    bl_label = "Remove Mark"

    frame: IntProperty(description="The frame of the marked pose")

    def act(self, context: Blender) -> None:
        marks = active_rig(context).a2g.marks
        if str(self.frame) in marks:
            marks.remove(marks.find(str(self.frame)))


CLASSES = (UseTake, MarkPose, UnmarkPose)
