"""The rule on the user's work, over seeded random sequences of what animators do.

After each step of ours the scene must evaluate as before it, outside the line's frames. With the
idle on, frames on which none of the user's animation shows are the idle's, and may differ.
A2G_SEQUENCES sets how many are tried.
"""

import os
import random

import bpy
import numpy as np
from support import (
    SceneTest,
    add_skeleton,
    add_sound,
    addon,
    compat,
    key_pose,
    line_of,
    push_down,
    short_line,
    strips,
)

BLEND = 10  # frames
FRAMES = np.arange(-2, 420, 7)
BONES = ["Hips", "Spine1", "Head", "LeftArm", "RightForeArm", "LeftUpLeg", "RightHandIndex1"]
ARMS = ["LeftArm", "RightForeArm", "RightHandIndex1"]
STEPS = 14


class Animator:
    def __init__(self, test, seed):
        self.test, self.random, self.idle = test, random.Random(seed), seed % 2 == 1
        self.log, self.made = [], set()

    @property
    def rig(self):
        return bpy.data.objects[0]

    def sounds(self):
        return strips.sound_strips(bpy.context.scene)

    def snapshot(self, frames=FRAMES):
        """Each bone's own transform, and the object's."""
        poses = []
        for frame in frames:
            bpy.context.scene.frame_set(int(frame))
            bones = [self.rig.pose.bones[name].matrix_basis for name in BONES]
            poses.append(np.array([self.rig.matrix_basis, *bones]))
        return np.array(poses)

    def claimed(self):
        """(frames, bones): where the body is the user's, or the arms are a line's."""
        layers = addon("animation.takes").users_layers(self.rig)
        posed = [x for x in layers if any("bones" in curve.data_path for curve in x.curves)]
        arms = np.isin(["Object", *BONES], ARMS)
        in_lines = np.outer(within(self.take_spans(margin=-BLEND)), arms)
        return within([(layer.first, layer.last) for layer in posed])[:, None] | in_lines

    def take_spans(self, margin, identity=None):
        playing = [t for t in self.rig.a2g.takes if t.line and t.is_current and t.action]
        spans = [span_of(t) for t in playing if identity in (None, t.line_identity)]
        return [(first - margin, last + margin) for first, last in spans]

    def changing(self, sound, work):
        """Does the work, and holds it to the rule. `sound` is the line that may change."""
        before, claimed = self.snapshot(), self.claimed()
        name = sound and sound.name

        def own():
            if not name:
                return []
            line = line_of(compat.all_strips(bpy.context.scene)[name])
            return self.take_spans(margin=BLEND * self.idle, identity=line.identity)

        spans = own()
        work()
        moved = np.abs(self.snapshot() - before).max((2, 3)) > 1e-4
        self.test.assertFalse(moved[:, 0].any(), f"the object moved: {self.log}")
        wrong = (moved & (claimed | (not self.idle))).any(1) & ~within(spans + own())
        self.test.assertFalse(wrong.any(), f"frames {FRAMES[wrong]} changed: {self.log}")
        self.test.assertLessEqual(self.made, {a.get("mine") for a in bpy.data.actions}, self.log)

    def claim(self):
        """The action that has just been keyed must never be deleted."""
        self.made.add(mark := self.rig.animation_data.action.get("mine", len(self.log)))
        self.rig.animation_data.action["mine"] = mark

    def key_bone(self):
        for _ in range(self.random.choice([1, 2])):
            turn = {self.random.choice(BONES): self.random.uniform(0.4, 1.2)}
            key_pose(self.rig, self.random.randrange(400), **turn)
        self.claim()

    def key_path(self):
        for frame in self.random.sample(range(400), 2):
            self.rig.location.x = self.random.uniform(-3, 3)
            self.rig.keyframe_insert("location", frame=frame)
        self.claim()

    def layer(self):
        data = self.rig.animation_data_create()
        if data.action and not any(t.action == data.action for t in self.rig.a2g.takes):
            push_down(self.rig, "Base")
        if not data.action:
            self.key_bone()
            blending = self.random.choice(["COMBINE", "REPLACE"])
            push_down(self.rig, "Layer", blending, self.random.choice(["HOLD", "NOTHING"]))

    def generate(self, operator="generate"):
        sound, operator = self.random.choice(self.sounds()), getattr(bpy.ops.a2g, operator)
        arguments = {
            "strip": sound.name,
            "placement": self.random.choice(["ACTION", "NLA"]),
            "body": self.random.choice(["WHOLE", "WHOLE", "ARMS"]),
            "idle": self.idle,
        }
        self.log.append(arguments)
        self.changing(sound, lambda: operator(**arguments))
        self.test.assertTrue(self.take_spans(0, line_of(sound).identity), self.log)

    def retake(self):
        self.generate("new_take")

    def with_a_take(self, work):
        bpy.context.view_layer.update()
        if takes := [take for take in self.rig.a2g.takes if take.line]:
            take = self.random.choice(takes)
            sound = next(s for s in self.sounds() if s.a2g.identity == take.line_identity)
            bpy.context.scene.a2g.strip, action = sound.name, take.action.name
            self.changing(sound, lambda: work(sound, action))

    def use_take(self):
        self.with_a_take(lambda _, action: bpy.ops.a2g.use_take(action=action))

    def delete_take(self):
        if not self.idle:  # or a held pose goes with it
            self.with_a_take(lambda _, action: self.delete_unless_claimed(action))

    def delete_unless_claimed(self, action):
        if "mine" not in bpy.data.actions[action]:
            bpy.ops.a2g.delete_take(action=action)

    def regenerate(self):
        def redo(sound, _):
            start = compat.strip_span(sound)[0]
            if self.take_spans(0, sound.a2g.identity):
                bpy.ops.a2g.regenerate(frame_start=start + 5, frame_end=start + 15)

        self.with_a_take(redo)

    def move(self):
        sound, frames = self.random.choice(self.sounds()), self.random.randrange(-40, 60)
        sound.channel = max(other.channel for other in self.sounds()) + 1
        bpy.context.view_layer.update()
        spans = self.take_spans(0, sound.a2g.identity or "none")
        self.changing(sound, lambda: compat.shift_strip(sound, frames))
        moved = [(first + frames, last + frames) for first, last in spans]
        self.test.assertEqual(self.take_spans(0, sound.a2g.identity or "none"), moved, self.log)

    def rename(self):
        thing = self.random.choice([self.rig, *self.sounds(), *bpy.data.actions])
        self.changing(None, lambda: setattr(thing, "name", f"Name {len(self.log)}"))

    def split(self):
        sound = self.random.choice(self.sounds())
        start, stop = compat.strip_span(sound)
        if stop - start > 40:
            self.changing(None, lambda: sound.split((start + stop) // 2, "SOFT"))

    def undo(self):
        def generate_and_undo():
            bpy.ops.ed.undo_push(message="Before")
            bpy.ops.a2g.new_take("EXEC_DEFAULT", True, idle=self.idle)
            bpy.ops.ed.undo()

        self.changing(None, generate_and_undo)

    def reopen(self):
        self.changing(None, self.test.reload)

    def work(self):
        steps = [self.generate, self.generate, self.retake, self.use_take, self.regenerate]
        steps += [self.key_bone, self.key_path, self.layer, self.move, self.rename, self.split]
        for step in self.random.choices(
            [*steps, self.delete_take, self.undo, self.reopen], k=STEPS
        ):
            self.log.append(step.__name__)
            step()


def span_of(take):
    """Of its own keys; the user may have set others in its action."""
    keys = addon("animation.keys")
    curves = compat.curves_of(take.action)
    frames = np.concatenate([keys.frames_of(curve)[keys.is_generated(curve)] for curve in curves])
    return max(frames.min(), take.crop[0]), min(frames.max(), take.crop[1])


def within(spans):
    return np.any([FRAMES < -99, *((a <= FRAMES) & (b >= FRAMES) for a, b in spans)], axis=0)


class Sequences(SceneTest):
    def test_no_sequence_disturbs_the_users_work(self):
        for seed in range(int(os.environ.get("A2G_SEQUENCES", 12))):
            with self.subTest(seed=seed):
                self.setUp()
                bpy.context.scene.frame_end = 420
                add_skeleton()
                for name, frame in (("a", 60), ("b", 220)):
                    add_sound(short_line(self.folder / f"{name}.wav", seconds=2.5), frame)
                Animator(self, seed).work()
