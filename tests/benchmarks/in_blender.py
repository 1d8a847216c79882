"""The part of speed.py that runs inside the bpy module: in_blender.py ZIP install|time"""

import os
import sys
import time
from pathlib import Path
from statistics import median
from types import SimpleNamespace

import bpy

sys.path.insert(0, str(Path(__file__).parents[1] / "addon" / "inside"))
from run import enable

LINES = Path(os.environ["A2G_LINES"])


def report(name, work, runs=1):
    times = []
    for _ in range(runs):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    print(f"Blender, {name}: {median(times):.4f} s")


class Layout:
    """Stands in for Blender's, which needs a window. It reads each property as drawing would."""

    def __getattr__(self, name):
        return lambda *arguments, **options: self

    def prop(self, owner, name, **options):
        getattr(owner, name)


def measure():
    from rigs import add_rigify
    from support import activate, add_character, add_sound, addon, line_of

    from mdt_a2g import Motion

    def click(seconds, **options):
        bpy.ops.a2g.generate(
            strip=str(seconds), transcript=str(LINES / f"{seconds}.TextGrid"), **options
        )

    def fresh(*lengths):
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.context.scene.render.fps = 30
        return [add_sound(LINES / f"{seconds}.wav") for seconds in lengths], add_character()

    fresh(60)
    report("first click to keys, 60 s", lambda: click(60))
    report("click to keys again, 60 s", lambda: click(60), 7)
    report("New Take, 60 s", lambda: bpy.ops.a2g.new_take(transcript=str(LINES / "60.TextGrid")), 5)
    report("click to reduced keys, 60 s", lambda: click(60, tolerance=0.5), 3)
    click(60)
    report(
        "regenerating 5 s of 60 s",
        lambda: bpy.ops.a2g.regenerate(frame_start=900, frame_end=1050),
        3,
    )

    panel = addon("ui.panels").A2G_PT_gestures
    drawn = SimpleNamespace(layout=Layout())
    for name in ("form", "_draw_speech", "_draw_button"):
        setattr(drawn, name, getattr(panel, name).__get__(drawn))
    report("the panel's Python", lambda: panel.draw(drawn, bpy.context), 200)

    fresh(600)
    click(600)
    regenerate = bpy.ops.a2g.regenerate
    report("regenerating 5 s of 600 s", lambda: regenerate(frame_start=9000, frame_end=9150))

    fresh(3)
    report("click to keys, 3 s", lambda: click(3), 9)

    addon("batch.command").main([str(LINES / "60.wav"), "-o", str(LINES / "one")])
    motion = Motion.load(LINES / "one" / "60.bvh")
    for name, make in (
        ("a plain rig", add_character),
        ("Rigify", lambda: add_rigify(generated=True)),
    ):
        (strip,), _ = fresh(60)
        activate(rig := make())
        choices = addon("jobs.choices").Choices.from_panel(rig, {})
        line = addon("jobs.speaking").Speaking.read(rig, line_of(strip), choices, {}, {})

        def bake(rig=rig, line=line):
            baker, frames = (
                addon("animation.baking").Baker.of(rig, "WHOLE", 0),
                line.frames_of(motion),
            )
            curves = baker.curves(line.poses(baker, motion, frames), frames, [])
            addon("animation.keys").new_action(rig, curves)

        report(f"mapping, retargeting and keying 60 s on {name}", bake, 7)

    fresh()
    batch = [str(LINES / "lines"), "-o", str(LINES / "batch")]
    report("200 lines of 5 s to BVH", lambda: addon("batch.command").main(batch))

    fresh(3600)
    report("click to keys, an hour", lambda: click(3600))
    status = Path(f"/proc/{addon('jobs.session').worker().start().pid}/status").read_text()
    peak = int(status.split("VmHWM:")[1].split()[0]) / 1e6
    print(f"Blender, the worker's peak memory: {peak:.2f} GB")


if sys.argv[2] == "time":
    report("enabling the add-on", lambda: enable(sys.argv[1]))
    measure()
else:
    enable(sys.argv[1])
    for step in ("add_character", "add_sample", "generate"):  # as on any day but the first
        getattr(bpy.ops.a2g, step)()
sys.stdout.flush()
os._exit(0)
