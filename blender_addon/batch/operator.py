"""The two ways in: `blender scene.blend --command a2g ...`, or `bpy.ops.a2g.batch`."""

from typing import Any

import bpy

from ..operators.base import Command


def _command(arguments: list[str]) -> int:
    from .command import main

    return main(arguments)


class RunBatch(Command):
    """Run a batch from a script, as the a2g command would. Fails if any line does"""

    bl_idname = "a2g.batch"
    bl_label = "Generate a Batch of Lines"
    bl_options = {"INTERNAL"}

    source: bpy.props.StringProperty(description="A folder of recordings, or a CSV of lines")
    output: bpy.props.StringProperty(description="The folder for the results")
    arguments: bpy.props.StringProperty(description="The command's options, as --formats fbx,mp4")

    @staticmethod
    def why_not(context: bpy.types.Context) -> str:
        return "" if bpy.app.background else "Batches run in background mode only"

    def act(self, context: bpy.types.Context) -> None:
        import shlex

        from mdt_a2g import InputError

        from .command import parse, run

        options = shlex.split(self.arguments)
        if not run(parse([*options, f"--output={self.output}", "--", self.source])):
            raise InputError("Some lines failed; see the report")


_handles: list[Any] = []


def register() -> None:
    bpy.utils.register_class(RunBatch)
    _handles.append(bpy.utils.register_cli_command("a2g", _command))


def unregister() -> None:
    bpy.utils.unregister_cli_command(_handles.pop())
    bpy.utils.unregister_class(RunBatch)
