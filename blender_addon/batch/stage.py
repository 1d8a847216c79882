"""Readies a scene to export a character: its selection, and a camera and light if it lacks them."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import cast

import bpy
import numpy as np
from bpy.types import Camera, Light, Object, SunLight
from mathutils import Matrix, Vector

from .. import compat
from ..scene import armatures
from ..scene.skin import meshes_of

ENGINES = {"workbench": "BLENDER_WORKBENCH", "eevee": compat.EEVEE, "cycles": "CYCLES"}
_PREVIEW_SIZE = 1280, 720
_BACKDROP = 0.32, 0.34, 0.38


@contextmanager
def set_for(
    armature: Object, keeps_camera: bool, engine: str | None, size: tuple[int, int] | None
) -> Iterator[None]:
    """All is put back afterwards, so that no line's movie depends on the line before."""
    scene = bpy.context.scene
    with ExitStack() as undo:

        def change(owner: object, **values: object) -> None:
            for name, value in values.items():
                undo.callback(setattr, owner, name, getattr(owner, name))
                setattr(owner, name, value)

        def add(data: Camera | Light, matrix: Matrix) -> Object:
            thing = bpy.data.objects.new(data.name, data)
            undo.callback(bpy.data.batch_remove, [thing, data])
            scene.collection.objects.link(thing)
            thing.matrix_world = matrix
            return thing

        # Exporters take what is selected, and a hidden armature cannot be.
        change(armature, hide_viewport=False)
        undo.callback(armature.hide_set, armature.hide_get())
        armature.hide_set(False)
        character = {armature, *meshes_of(armature)}
        for thing in bpy.context.view_layer.objects:
            if thing in character:
                change(thing, hide_select=False)
            undo.callback(thing.select_set, thing.select_get())
            thing.select_set(thing in character)

        render = scene.render
        cameras = [scene.camera, *(thing for thing in scene.objects if thing.type == "CAMERA")]
        camera = next(filter(None, cameras), None) if keeps_camera else None
        if camera is None:
            engine, size = engine or "workbench", size or _PREVIEW_SIZE
            change(scene.view_settings, view_transform="Standard")
            change(scene.display.shading, color_type="TEXTURE", show_specular_highlight=False)
        if engine:
            change(render, engine=ENGINES[engine])
        share = render.resolution_percentage / 100
        width, height = size or (render.resolution_x * share, render.resolution_y * share)
        # H.264 takes even sizes only.
        change(render, resolution_x=int(width) // 2 * 2, resolution_y=int(height) // 2 * 2)
        change(render, resolution_percentage=100)
        if camera is None:
            lens = bpy.data.cameras.new("Gestures Camera")
            lens.sensor_fit = "VERTICAL" if width > height else "HORIZONTAL"
            lens.angle = 0.45
            matrix, distance = _view_of(armature, (0.3, 0.08, 1))
            lens.clip_start, lens.clip_end = distance / 50, distance * 50
            camera = add(lens, matrix)
        change(scene, camera=camera)
        if not any(thing.type == "LIGHT" for thing in scene.objects):
            sun = cast(SunLight, bpy.data.lights.new("Gestures Light", "SUN"))
            sun.energy, sun.angle = 3, 0.5
            add(sun, _view_of(armature, (-0.6, 0.8, 1))[0])
        if scene.world is None:
            world = bpy.data.worlds.new("Gestures World")
            undo.callback(bpy.data.worlds.remove, world)
            world.color = _BACKDROP
            change(scene, world=world)
        yield


def _view_of(armature: Object, towards: tuple[float, float, float]) -> tuple[Matrix, float]:
    """Looks at the whole character from a direction in its own space: left, up and forward."""
    anatomy = armatures.read_anatomy(armature)
    ends = [anatomy.joints["Head"], anatomy.middle("Foot")]
    heights = [point[1] for point in ends]
    heights += [(points @ anatomy.axes[1]).max() for points in anatomy.rig.skin.values()]
    top = max(*heights, heights[0] + 0.12 * (heights[0] - heights[1]))
    middle = np.array([anatomy.pelvis[0], (top + heights[1]) / 2, anatomy.pelvis[2]])
    eye = middle + np.array(towards) * (top - heights[1]) * 2.55
    target, place = (
        armature.matrix_world @ Vector(point @ anatomy.axes) for point in (middle, eye)
    )
    turn = (place - target).to_track_quat("Z", "Y")
    return Matrix.LocRotScale(place[:], turn, None), (place - target).length
