"""Spreads points over a character's meshes, so that the core can measure its figure."""

from collections import defaultdict
from typing import Any, cast

import bpy
import numpy as np
from bpy.types import Mesh, Object

from .character import skeleton_of

_POINTS = 12_000
_PLASTIC = 1.324717957  # its powers give points that cover a square evenly


def meshes_of(armature: Object) -> list[Object]:
    meshes = (thing for thing in bpy.context.scene.objects if thing.type == "MESH")
    return [mesh for mesh in meshes if armature in (mesh.parent, mesh.find_armature())]


def read_skin(armature: Object) -> dict[str, np.ndarray]:
    """In the rest pose and the armature's space, by the bone that moves each point most."""
    meshes = [
        mesh
        for mesh in meshes_of(armature)
        if (mesh.vertex_groups or mesh.parent_bone) and not mesh.hide_render
    ]
    surfaces = [_triangles(armature, mesh) for mesh in meshes]
    total = sum(areas.sum() for _, _, areas in surfaces) or 1
    skin = defaultdict(list)
    for mesh, (vertices, corners, areas) in zip(meshes, surfaces, strict=True):
        count = int(_POINTS * areas.sum() / total)
        chosen = corners[np.searchsorted(areas.cumsum(), np.arange(count) * total / _POINTS)]
        u, v = np.outer([1 / _PLASTIC, 1 / _PLASTIC**2], np.arange(count)) % 1
        shares = np.stack([1 - u**0.5, u**0.5 * (1 - v), u**0.5 * v], 1)
        points = np.einsum("pc,pcx->px", shares, vertices[chosen]).astype(np.float32)
        nearest, of_point = np.unique(
            chosen[np.arange(count), shares.argmax(1)], return_inverse=True
        )
        names, of_vertex = np.unique(_owners(armature, mesh, nearest.tolist()), return_inverse=True)
        for place, name in enumerate(names.tolist()):
            skin[name].append(points[of_vertex[of_point] == place])
    return {bone: np.concatenate(parts) for bone, parts in skin.items() if bone}


def _triangles(armature: Object, thing: Object) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Vertices, the corners of each triangle, and its area."""
    mesh = cast(Mesh, thing.data)
    places: Any = np.empty(3 * len(mesh.vertices), np.float32)
    corners: Any = np.empty(3 * len(mesh.loop_triangles), np.int32)
    mesh.vertices.foreach_get("co", places)
    mesh.loop_triangles.foreach_get("vertices", corners)
    matrix = armature.matrix_world.inverted_safe() @ thing.matrix_world
    if thing.parent_type == "BONE" and thing.parent_bone in armature.pose.bones:
        bone = armature.pose.bones[thing.parent_bone]
        matrix = bone.bone.matrix_local @ bone.matrix.inverted_safe() @ matrix
    to_armature = np.array(matrix, np.float32)
    vertices = places.reshape(-1, 3) @ to_armature[:3, :3].T + to_armature[:3, 3]
    a, b, c = vertices[corners.reshape(-1, 3).T]
    return (
        vertices,
        corners.reshape(-1, 3),
        np.linalg.norm(np.cross(b - a, c - a), axis=1).astype(float),
    )


def _owners(armature: Object, thing: Object, numbers: list[int]) -> list[str]:
    known = skeleton_of(armature).bones
    bones = {group.index: group.name for group in thing.vertex_groups if group.name in known}
    rigid = thing.parent_bone if thing.parent_bone in known else ""
    vertices = cast(Mesh, thing.data).vertices
    weights = (
        [(g.weight, bones[g.group]) for g in vertices[n].groups if g.group in bones]
        for n in numbers
    )
    return [max(of_vertex, default=(0, rigid))[1] for of_vertex in weights]
