"""Renders a character's poses side by side. It runs inside Blender, with the add-on enabled."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bpy
from mathutils import Matrix, Vector

_BACKDROP = 0.75, 0.78, 0.82
_CELL_WIDTH = 1.05  # of a cell's height


def render_sheet(
    armature: Any, frames: Sequence[int], degrees: float, path: Path, pixels: int = 240
) -> None:
    """One cell for each frame, seen from `degrees` round from the front."""
    scene: Any = bpy.context.scene
    stage = _stage(len(frames), pixels)
    meshes = [o for o in scene.objects if o.type == "MESH" and o.find_armature() == armature]
    to_cell = Matrix.Rotation(math.radians(degrees), 4, "Z") @ _framing(armature, meshes)
    for column, frame in enumerate(frames):
        scene.frame_set(frame)
        graph = bpy.context.evaluated_depsgraph_get()
        place = Matrix.Translation(((column - (len(frames) - 1) / 2) * _CELL_WIDTH, 0, 0))
        for thing in meshes:
            frozen = bpy.data.meshes.new_from_object(thing.evaluated_get(graph))
            copy = bpy.data.objects.new("Pose", frozen)
            copy.matrix_world = place @ to_cell @ thing.matrix_world
            stage.collection.objects.link(copy)
    stage.render.filepath = str(path)
    stage.render.image_settings.file_format = {".png": "PNG", ".webp": "WEBP"}[path.suffix]
    bpy.ops.render.render(write_still=True, scene=stage.name)
    bpy.data.batch_remove({*stage.objects, *(o.data for o in stage.objects), stage.world, stage})


def _framing(armature: Any, meshes: list[Any]) -> Matrix:
    """Fits the figure into a cell, from its thighs to well above its head."""
    heights = [(m.matrix_world @ v.co).z for m in meshes for v in m.data.vertices]
    low, tall = min(heights), max(heights) - min(heights)
    middle = Vector((*armature.matrix_world.translation.xy, low + 0.76 * tall))
    return Matrix.Scale(1 / (0.72 * tall), 4) @ Matrix.Translation((-middle)[:])


def _stage(columns: int, pixels: int) -> Any:
    stage: Any = bpy.data.scenes.new("Sheet")
    lens = bpy.data.cameras.new("Sheet")
    lens.type, lens.sensor_fit, lens.ortho_scale = "ORTHO", "VERTICAL", 1
    stage.camera = camera = bpy.data.objects.new("Sheet", lens)
    camera.location.y, camera.rotation_euler.x = -20, math.pi / 2
    stage.collection.objects.link(camera)
    stage.world = bpy.data.worlds.new("Sheet")
    stage.world.color = _BACKDROP
    stage.render.engine, stage.view_settings.view_transform = "BLENDER_WORKBENCH", "Standard"
    stage.render.resolution_x = round(columns * pixels * _CELL_WIDTH)
    stage.render.resolution_y = pixels
    stage.display.render_aa, stage.display.shading.show_object_outline = "5", True
    return stage
