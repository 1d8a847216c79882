import subprocess
import sys
import tomllib
from pathlib import Path

import addon_utils
import bpy
import numpy as np
from run import ADDON
from support import ZIP, SceneTest, add_character, add_sound, addon, compat, keys_of, world_poses


class Installing(SceneTest):
    def test_three_clicks_give_a_talking_figure(self):
        bpy.ops.a2g.add_character()
        bpy.ops.a2g.add_sample()
        self.assertEqual(bpy.ops.a2g.generate(), {"FINISHED"})
        rig = bpy.context.view_layer.objects.active
        self.assertEqual(len(rig.data.bones), 75)
        keys = keys_of(rig.animation_data.action)
        self.assertIn(('pose.bones["LeftHandIndex2"].rotation_quaternion', 0), keys)
        wrist = world_poses(rig, range(1, 400, 10), ["RightHand"])["RightHand"][:, :3, 3]
        self.assertGreater(np.ptp(wrist[:, 2]), 0.15)
        status = addon("jobs.session").status
        self.assertRegex(status.summary, "on the [CG]PU")
        self.assertEqual(status.notices, [])

    def test_blender_never_loads_the_runtime_and_keeps_its_policies(self):
        add_character()
        add_sound()
        bpy.ops.a2g.generate()
        self.assertNotIn("onnxruntime", sys.modules)
        self.assertNotIn(ADDON, addon_utils._extensions_warnings_get())

    def test_the_zip_passes_the_validator(self):
        validator = next(Path(bpy.utils.resource_path("LOCAL")).rglob("blender_ext.py"))
        subprocess.run([sys.executable, validator, "validate", ZIP], check=True)
        manifest = Path(compat.__file__).with_name("blender_manifest.toml")
        self.assertNotIn("network", tomllib.loads(manifest.read_text())["permissions"])

    def test_everything_has_a_tooltip(self):
        for name in dir(bpy.ops.a2g):
            self.assertTrue(getattr(bpy.ops.a2g, name).get_rna_type().description, name)
        panels = Path(addon("ui.panels").__file__).read_text()
        for group in (bpy.context.scene.a2g, add_character().a2g):
            for field in group.bl_rna.properties:
                if f', "{field.identifier}"' in panels:
                    self.assertTrue(field.description, field.identifier)

    def test_reinstalling_keeps_it_working(self):
        add_character()
        add_sound()
        bpy.ops.a2g.generate()
        worker = addon("jobs.session").worker().start()
        install = bpy.ops.extensions.package_install_files
        install(filepath=ZIP, repo="user_default", enable_on_install=True)
        self.assertIsNotNone(worker.poll())
        self.assertEqual(bpy.ops.a2g.generate(seed=1), {"FINISHED"})
