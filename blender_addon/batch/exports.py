"""Writes a character with its active action, over the scene's frames."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import bpy

from mdt_a2g.files import atomic_output

from .. import armatures, compat
from ..compat import Blender


def _blend(armature: Blender, path: Path) -> None:
    bpy.data.libraries.write(
        str(path), {armature.animation_data.action}, fake_user=True, compress=True
    )


def _select(armature: Blender) -> None:
    character = {armature, *armatures.meshes_of(armature)}
    for thing in bpy.context.view_layer.objects:
        thing.select_set(thing in character)


def _fbx(armature: Blender, path: Path) -> None:
    _select(armature)
    bpy.ops.export_scene.fbx(
        filepath=str(path),
        use_selection=True,
        add_leaf_bones=False,
        bake_anim_use_nla_strips=False,
        bake_anim_use_all_actions=False,
        bake_anim_simplify_factor=0,  # its thinning makes planted feet slide
        path_mode="COPY",
        embed_textures=True,
    )


def _glb(armature: Blender, path: Path) -> None:
    _select(armature)
    bpy.ops.export_scene.gltf(
        filepath=str(path),
        use_selection=True,
        export_animation_mode="ACTIVE_ACTIONS",
        export_nla_strips_merged_animation_name=armature.animation_data.action.name,
        export_anim_slide_to_zero=True,  # so that it starts with its sound
    )


def _mp4(armature: Blender, path: Path) -> None:
    render: Blender = bpy.context.scene.render
    compat.render_to_movie(bpy.context.scene)
    render.ffmpeg.format, render.ffmpeg.codec, render.ffmpeg.audio_codec = "MPEG4", "H264", "AAC"
    render.filepath, render.use_sequencer = str(path), True  # without it the movie is silent
    compat.unmute(bpy.context.scene)
    bpy.ops.render.render(animation=True)


WRITERS = {"blend": _blend, "fbx": _fbx, "glb": _glb, "mp4": _mp4}


def write(kind: str, armature: Blender, path: Path) -> None:
    # Under a plain name first: Blender reads "#" and braces in a path as placeholders.
    with TemporaryDirectory() as folder, atomic_output(path) as partial:
        plain = Path(folder, f"line.{kind}")
        WRITERS[kind](armature, plain)
        shutil.move(plain, partial)
