"""Getting started: a character, a sound, and a text for its words."""

from pathlib import Path

import bpy
from bpy.props import BoolProperty, StringProperty

from .. import compat, strips
from ..compat import Blender, Strip
from . import Action, FileAction


def _never(context: bpy.types.Context) -> str:
    return ""


def _add_sound(context: Blender, path: Path) -> Strip:
    from mdt_a2g.batch.lines import transcript_beside

    scene = strips.scene_with_sound(context)
    strip = strips.add_strip(scene, path, context.scene.frame_current)
    compat.show_in_sequencer(context, scene)
    scene.frame_end = max(scene.frame_end, compat.strip_span(strip)[1] - 1)
    settings = context.scene.a2g
    settings.strip_name = strip.name
    if transcript := transcript_beside(path):
        settings.source, settings.file = "FILE", str(transcript)
    return strip


class AddCharacter(Action):
    """Add a mannequin on the model's own 75-joint skeleton, at the 3D cursor"""

    bl_idname = "a2g.add_character"
    bl_label = "Add Character"
    why_not = staticmethod(_never)

    def act(self, context: Blender) -> None:
        from ..character import add_character

        add_character(context)


class AddSound(FileAction):
    """Add a sound or movie file as a strip at the current frame, with any transcript beside it"""

    bl_idname = "a2g.add_sound"
    bl_label = "Add Sound"
    why_not = staticmethod(_never)

    filepath: StringProperty(subtype="FILE_PATH", options={"SKIP_SAVE"})
    filter_sound: BoolProperty(default=True, options={"HIDDEN"})
    filter_movie: BoolProperty(default=True, options={"HIDDEN"})
    filter_folder: BoolProperty(default=True, options={"HIDDEN"})

    def act(self, context: Blender) -> None:
        _add_sound(context, Path(bpy.path.abspath(self.filepath)))


class AddSample(Action):
    """Add the bundled sample line and its transcript"""

    bl_idname = "a2g.add_sample"
    bl_label = "Use the Sample Line"
    why_not = staticmethod(_never)

    def act(self, context: Blender) -> None:
        folder = Path(__file__).parents[1] / "samples"
        strip = _add_sound(context, folder / "hello.wav")
        # Packed and copied, as the add-on's folder goes when it is updated.
        strip.sound.pack()
        settings = context.scene.a2g
        text = bpy.data.texts.load(settings.file, internal=True)
        settings.source, settings.text, settings.file = "TEXT", text.name, ""


class WriteTranscript(Action):
    """Type or paste what is said. For long texts use the Text Editor"""

    bl_idname = "a2g.write_transcript"
    bl_label = "New Transcript"
    why_not = staticmethod(_never)

    words: StringProperty(
        name="Words",
        description="*word* stresses it; [wave] or [angry] directs it",
        options={"SKIP_SAVE"},
    )

    def invoke(self, context: Blender, event: bpy.types.Event) -> set[str]:
        return context.window_manager.invoke_props_dialog(self, width=600)

    def act(self, context: Blender) -> None:
        settings = context.scene.a2g
        text = bpy.data.texts.new(settings.chosen_strip() or "Transcript")
        text.from_string(self.words)
        settings.source, settings.text = "TEXT", text.name


CLASSES = (AddCharacter, AddSound, AddSample, WriteTranscript)
