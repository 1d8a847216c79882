"""Builds the 75-joint armature and its mannequin."""

import bpy
import numpy as np

from mdt_a2g import Motion
from mdt_a2g.motion import skeleton
from mdt_a2g.rigs.mannequin import COLOURS, build_mannequin

from .compat import Blender

_TO_BLENDER = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])  # Z up, facing -Y


def add_character(context: Blender) -> Blender:
    if context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    armature = bpy.data.objects.new("Speaker", bpy.data.armatures.new("Speaker"))
    body = bpy.data.objects.new("Speaker Body", _mesh())
    for thing in context.view_layer.objects.selected[:]:
        thing.select_set(False)
    for thing in (armature, body):
        context.collection.objects.link(thing)
    armature.select_set(True)
    context.view_layer.objects.active = armature
    armature.location = context.scene.cursor.location
    _add_bones(armature)
    _bind(body, armature)
    return armature


def _add_bones(armature: Blender) -> None:
    heads = Motion.rest(1).world()[1][0] @ _TO_BLENDER.T
    armature.data.display_type = "WIRE"
    bpy.ops.object.mode_set(mode="EDIT")
    bones = armature.data.edit_bones
    for joint, (name, parent) in enumerate(zip(skeleton.NAMES, skeleton.PARENTS, strict=True)):
        bone = bones.new(name)
        bone.head, bone.select = heads[joint], True  # the timeline shows selected bones only
        is_tip = joint not in skeleton.PARENTS
        bone.tail = bone.head + bones[parent].vector / 3 if is_tip else heads[joint + 1]
        bone.parent = bones[parent] if parent >= 0 else None
        bone.align_roll((0, -1, 0) if abs(bone.vector.normalized().z) > 0.7 else (0, 0, 1))
    bpy.ops.object.mode_set(mode="OBJECT")


def _mesh() -> Blender:
    mannequin = build_mannequin()
    mesh = bpy.data.meshes.new("Speaker Body")
    mesh.from_pydata((mannequin.vertices @ _TO_BLENDER.T).tolist(), [], mannequin.faces)
    mesh.shade_smooth()
    for name, colour in COLOURS.items():
        mesh.materials.append(new_material(f"Speaker {name}", colour))
    mesh.polygons.foreach_set("material_index", mannequin.colours)
    return mesh


def new_material(name: str, colour: tuple[float, float, float]) -> Blender:
    material: Blender = bpy.data.materials.new(name)
    material.diffuse_color, material.roughness = (*colour, 1), 0.8
    for node in material.node_tree.nodes if material.node_tree else ():
        if node.type == "BSDF_PRINCIPLED":
            node.inputs["Base Color"].default_value = material.diffuse_color
            node.inputs["Roughness"].default_value = material.roughness
    return material


def _bind(body: Blender, armature: Blender) -> None:
    for name, weights in zip(skeleton.NAMES, build_mannequin().weights.T, strict=True):
        group = body.vertex_groups.new(name=name)
        for weight in np.unique(weights[weights > 0]):
            group.add(np.flatnonzero(weights == weight).tolist(), weight, "REPLACE")
    body.parent = armature
    skinning = body.modifiers.new("Armature", "ARMATURE")
    skinning.object, skinning.use_deform_preserve_volume = armature, True
    smoothing = body.modifiers.new("Subdivision", "SUBSURF")
    smoothing.levels = smoothing.render_levels = 2
