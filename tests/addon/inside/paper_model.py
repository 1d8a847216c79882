import importlib.util
import os

import bpy
from support import SAMPLE, SceneTest, add_character, add_sound, addon


class PaperModel(SceneTest):
    def test_it_is_offered_and_run(self):
        self.assertIsNone(importlib.util.find_spec("torch"))
        addon("scene.preferences").preferences().model = os.environ["A2G_MODEL"]
        rig = add_character()
        add_sound()
        bpy.context.scene.frame_end = 500
        rig.a2g.style, rig.a2g.emotion = "scott", "happy"
        bpy.ops.a2g.generate(transcript=str(SAMPLE.with_suffix(".txt")))
        self.assertEqual(rig.animation_data.action.frame_range[:], (1, 452))
        self.assertEqual(addon("jobs.session").status.notices, [])
        self.assertIn('"shrug"', rig.a2g.takes[0].plan)
