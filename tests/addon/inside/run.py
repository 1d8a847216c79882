"""Runs test modules inside the bpy module, which has no pytest: run.py ZIP MODULE [REPORT]"""

import json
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


def flattened(tests):
    return [x for part in tests for x in flattened(part)] if hasattr(tests, "addTest") else [tests]


def outcomes(tests):
    """By test: "passed", "skipped" or "failed", and why."""
    names = [test.id() for test in flattened(tests)]
    result = unittest.TextTestRunner(verbosity=2).run(tests)
    found = dict.fromkeys(names, ("passed", ""))
    for outcome, cases in (
        ("skipped", result.skipped),
        ("failed", result.failures + result.errors),
    ):
        for case, why in cases:
            name = getattr(case, "test_case", case).id()
            found[name] = outcome, f"{found.get(name, ('', ''))[1]}{case}\n{why}"
    return found


if __name__ == "__main__":
    enable(sys.argv[1])
    found = outcomes(unittest.defaultTestLoader.loadTestsFromName(sys.argv[2]))
    for report in sys.argv[3:]:
        Path(report).write_text(json.dumps(found))
    sys.stdout.flush()
    os._exit(0)  # the module can hang or crash on its way out
