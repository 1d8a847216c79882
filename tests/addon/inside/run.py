"""Runs test modules inside the bpy module, which has no pytest: run.py ZIP [MODULE...]"""

import os
import sys
import unittest
from pathlib import Path

import bpy

ADDON = "bl_ext.user_default.mdt_a2g"


def enable(zip_path):
    if (Path(os.environ["BLENDER_USER_RESOURCES"]) / "extensions/user_default/mdt_a2g").exists():
        bpy.ops.preferences.addon_enable(module=ADDON)
    else:
        install = bpy.ops.extensions.package_install_files
        install(filepath=zip_path, repo="user_default", enable_on_install=True)
    assert ADDON in bpy.context.preferences.addons, "the zip did not install"


if __name__ == "__main__":
    enable(sys.argv[1])
    tests = unittest.defaultTestLoader.loadTestsFromNames(sys.argv[2:])
    passed = unittest.TextTestRunner(verbosity=2).run(tests).wasSuccessful()
    sys.stdout.flush()
    os._exit(not passed)  # the module can hang or crash on its way out
