"""A file that release 0.1.0 saved opens whole. It must never be rewritten."""

import json
import shutil

import bpy
import numpy as np
from support import ROOT, SceneTest, compat, degrees_apart, sound_named, world_poses

FILES = ROOT / "tests" / "released" / "format_1"
FRAMES = np.arange(1, 161, 3)


class Format1(SceneTest):
    def setUp(self):
        super().setUp()
        for name in ("scene.blend", "second.txt"):
            shutil.copy(FILES / name, self.folder)
        bpy.ops.wm.open_mainfile(filepath=str(self.folder / "scene.blend"))

    @property
    def rig(self):
        return bpy.data.objects["Anna"]

    def test_it_plays_as_it_did_and_keeps_all_that_was_stored(self):
        for _ in range(2):
            for bone, places in json.loads((FILES / "scene.json").read_text()).items():
                now = world_poses(self.rig, FRAMES, [bone])[bone][:, :3, 3]
                np.testing.assert_allclose(now, places, atol=2e-4)
            character, settings = self.rig.a2g, bpy.context.scene.a2g
            takes = [(t.line, t.seed, t.is_current) for t in character.takes if t.line]
            self.assertEqual(takes, [("first", 0, False), ("first", 1, True), ("second", 7, True)])
            self.assertEqual((character.style, character.emotion), ("Reserved", "happy"))
            self.assertEqual([mark.frame for mark in character.marks], [30])
            self.assertNotIn("Neck1", json.loads(character.bone_map)["bones"])
            self.assertEqual((settings.energy, settings.tolerance), (1.25, 2))
            settings.strip = "first"
            self.assertEqual(bpy.data.texts[settings.text].as_string(), "Hello, and *welcome*!")
            settings.strip = "second"
            self.assertEqual((settings.source, settings.file), ("FILE", "//second.txt"))
            self.reload()

    def test_its_takes_and_marks_follow_their_sound(self):
        before = world_poses(self.rig, range(21, 46, 4))
        sound_named("first").name = "renamed"
        compat.shift_strip(sound_named("renamed"), 20)
        self.assertLess(degrees_apart(before, world_poses(self.rig, range(41, 66, 4))).max(), 0.01)
        self.assertEqual([mark.frame for mark in self.rig.a2g.marks], [50])
        bpy.ops.a2g.use_take(action="Anna first 0")
        self.assertEqual(bpy.data.actions["Anna first 0"].frame_range[:], (30, 77))
        self.assertEqual(bpy.ops.a2g.regenerate(strip="renamed", frame_start=40), {"FINISHED"})

    def test_a_rebake_replaces_the_untouched_take_and_keeps_the_users_keys(self):
        path = world_poses(self.rig, range(90, 138, 4), ["Hips"])["Hips"][:, 0, 3]
        bpy.ops.a2g.generate(strip="first", seed=1)
        bpy.ops.a2g.generate(strip="second", seed=7)
        spoken = [take.action.name for take in self.rig.a2g.takes if take.line]
        expected = ["Anna first 0", "Anna second 7", "Anna first 1", "Anna second 7.001"]
        self.assertEqual(spoken, expected)
        now = world_poses(self.rig, range(90, 138, 4), ["Hips"])["Hips"][:, 0, 3]
        np.testing.assert_allclose(now, path, atol=0.1)  # the hips sway
