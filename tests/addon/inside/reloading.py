"""Reload Scripts replaces every module, so it has a Blender of its own."""

import bpy
from support import SceneTest, add_character, add_sound


class Reloading(SceneTest):
    def test_generating_after_reload_scripts(self):
        add_character()
        add_sound()
        bpy.ops.a2g.generate()
        for seed in (1, 2):
            bpy.utils.load_scripts(reload_scripts=True)
            self.assertEqual(bpy.ops.a2g.generate(seed=seed), {"FINISHED"})
        self.assertEqual(len(bpy.data.actions), 3)
        ours = [h for h in bpy.app.handlers.frame_change_pre if "mdt_a2g" in h.__module__]
        self.assertEqual(len(ours), 1)
