"""The operators that run the model: modal from a button, and blocking from a script."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty

from .. import session, settings, strips
from ..compat import Blender, Strip
from ..preferences import DEVICES, model_path, preferences
from ..session import status
from . import Action, why_not_a_character

if TYPE_CHECKING:
    from ..orders import Order
    from ..tasks import Task

_ONCE: Blender = {"options": {"SKIP_SAVE", "HIDDEN"}}
_TICK = 0.02  # seconds between looks at the worker


class Arguments:
    """Any that a script leaves out comes from the panel."""

    strip: StringProperty(description="The name of a sound or movie strip", **_ONCE)
    transcript: StringProperty(description="A transcript's path; empty for none", **_ONCE)
    text: StringProperty(description="The name of a text block with the transcript", **_ONCE)
    style: StringProperty(description="One of the model's styles", **_ONCE)
    emotion: StringProperty(description="One of the model's emotions", **_ONCE)
    seed: IntProperty(description="The same seed gives the same take", min=0, **_ONCE)
    energy: FloatProperty(description="From restrained (0) to theatrical (2)", default=1, **_ONCE)
    body: EnumProperty(description="Which parts get keys", items=settings.BODY_PARTS, **_ONCE)
    placement: EnumProperty(description="Where a line goes", items=settings.PLACEMENTS, **_ONCE)
    idle: BoolProperty(description="Idle between lines", default=True, **_ONCE)
    trigger_words: BoolProperty(description="Let words set off gestures", default=True, **_ONCE)
    tolerance: FloatProperty(description="Reduce keys within these degrees", min=0, max=10, **_ONCE)
    sampler: EnumProperty(description="How the network is run", items=settings.SAMPLERS, **_ONCE)
    model: StringProperty(description="A model file", **_ONCE)
    device: EnumProperty(description="Where the network runs", items=DEVICES, **_ONCE)


class Generating(Arguments, Action):
    @staticmethod
    def why_not(context: bpy.types.Context) -> str:
        has_sound = strips.has_sound(strips.scene_with_sound(context))
        return why_not_a_character(context) or ("" if has_sound else "Add a sound strip")

    def tasks(self, context: Blender) -> list["Task"]:
        raise NotImplementedError

    def given(self, *names: str) -> dict[str, Any]:
        return {
            name: getattr(self, name) for name in names if self.properties.is_property_set(name)
        }

    def order(self, armature: Blender) -> "Order":
        from ..orders import Order

        given = self.given("style", "emotion", "seed", "energy", "body", "placement", "idle")
        given |= self.given("trigger_words", "tolerance", "sampler")
        for argument, where in self.given("transcript", "text").items():
            given["transcript"] = ("FILE" if argument == "transcript" else "TEXT", where)
        return Order.from_settings(armature, bpy.path.abspath(self.model) or model_path(), given)

    def sound(self, context: Blender) -> Strip:
        from ..mixdown import find_sound

        return find_sound(strips.scene_with_sound(context), self.strip or context.scene.a2g.strip)

    def fresh_seed(self, context: Blender) -> "Order":
        """The order with a seed that no take has had, unless the script names one."""
        armature = settings.active_rig(context)
        unused = max([armature.a2g.seed, *(take.seed for take in armature.a2g.takes)]) + 1
        return replace(self.order(armature), seed=self.given("seed").get("seed", unused % 2**31))

    def _start(self, context: Blender) -> None:
        from ..jobs import Job

        session.clear_outcome()
        device = self.given("device").get("device", preferences().device)
        self._job = Job(lambda: self.tasks(context), device)

    def _advance(self, wait: bool) -> set[str]:
        if not self._job.advance(wait):
            return {"PASS_THROUGH"}
        for notice in status.notices:
            self.report({"WARNING"}, notice)
        return {"FINISHED"}

    def act(self, context: Blender) -> set[str]:
        self._start(context)
        try:
            return self._advance(wait=True)
        finally:
            if status.job:  # interrupted
                session.stop_worker()

    def invoke(self, context: Blender, event: bpy.types.Event) -> set[str]:
        if bpy.app.background:
            return self.execute(context)
        if self.guarded(lambda: self._start(context)) == {"CANCELLED"}:
            return {"CANCELLED"}
        self._timer = context.window_manager.event_timer_add(_TICK, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Blender, event: bpy.types.Event) -> set[str]:
        outcome = {"CANCELLED"}
        try:
            if status.job is not self._job or (event.type == "ESC" and event.value == "PRESS"):
                status.summary = "Cancelled"
            elif event.type == "TIMER":
                outcome = self.guarded(lambda: self._advance(wait=False))
            else:
                outcome = {"PASS_THROUGH"}
        finally:
            if outcome != {"PASS_THROUGH"}:
                self.cancel(context)
            _redraw(context, everything=outcome == {"FINISHED"})
        return outcome

    def cancel(self, context: Blender) -> None:
        context.window_manager.event_timer_remove(self._timer)
        if status.job is self._job:
            session.stop_worker()


def _redraw(context: Blender, everything: bool) -> None:
    for area in (area for window in context.window_manager.windows for area in window.screen.areas):
        for region in area.regions:
            if everything or (area.type, region.type) == ("VIEW_3D", "UI"):
                region.tag_redraw()


class Generate(Generating):
    """Key the character's body and fingers to the speech"""

    bl_idname = "a2g.generate"
    bl_label = "Generate Gestures"

    def tasks(self, context: Blender) -> list["Task"]:
        from ..tasks import for_strips

        order = self.order(settings.active_rig(context))
        return for_strips(order, strips.scene_with_sound(context), [self.sound(context)])


class NewTake(Generating):
    """Generate the line with a new seed. Earlier takes stay under Takes"""

    bl_idname = "a2g.new_take"
    bl_label = "New Take"

    def tasks(self, context: Blender) -> list["Task"]:
        from ..tasks import for_strips

        return for_strips(
            self.fresh_seed(context), strips.scene_with_sound(context), [self.sound(context)]
        )


class GenerateSelected(Generating):
    """Make NLA strips for all selected sounds. Each selected character takes its channel"""

    bl_idname = "a2g.generate_selected"
    bl_label = "Generate Selected Strips"

    def tasks(self, context: Blender) -> list["Task"]:
        from mdt_a2g import InputError

        from ..tasks import for_strips

        scene = strips.scene_with_sound(context)
        selected = [strip for strip in strips.sound_strips(scene) if strip.select]
        others = [
            o for o in context.view_layer.objects.selected if o.type == "ARMATURE" and not o.library
        ]
        tasks: list[Task] = []
        for armature in dict.fromkeys([settings.active_rig(context), *others]):
            if sounds := [s for s in selected if armature.a2g.channel in (0, s.channel)]:
                tasks += for_strips(replace(self.order(armature), placement="NLA"), scene, sounds)
        if not tasks:
            raise InputError("No selected sound strip is on a selected character's channel")
        return tasks


class Regenerate(Generating):
    """Make a take with new motion in these frames, and all others exactly as they are"""

    bl_idname = "a2g.regenerate"
    bl_label = "Regenerate Range"

    frame_start: IntProperty(description="The first frame to redo", **_ONCE)
    frame_end: IntProperty(description="The last frame to redo", **_ONCE)

    def tasks(self, context: Blender) -> list["Task"]:
        from ..tasks import Patch

        panel = context.scene.a2g
        span = {"frame_start": panel.range_start, "frame_end": panel.range_end}
        first, last = (span | self.given(*span)).values()
        scene = strips.scene_with_sound(context)
        return [Patch(self.fresh_seed(context), scene, self.sound(context), first, last)]


class Cancel(bpy.types.Operator):
    """Stop generating, and leave the scene as it is (Esc)"""

    bl_idname = "a2g.cancel"
    bl_label = "Cancel"

    def execute(self, context: bpy.types.Context) -> set[str]:
        session.stop_worker()
        return {"FINISHED"}


CLASSES = (Generate, NewTake, GenerateSelected, Regenerate, Cancel)
