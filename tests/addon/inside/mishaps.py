"""Bad input, and what people do while a job runs."""

import zipfile
from unittest import mock

import bpy
import numpy as np
from support import SceneTest, activate, add_character, add_sound, short_line, write_wav


class BadInput(SceneTest):
    def test_a_greyed_button_says_why(self):
        self.assert_refused("Select a character")
        bpy.ops.mesh.primitive_cube_add()
        self.assert_refused("'Cube' is not an armature")
        add_character()
        self.assert_refused("Add a sound strip")
        add_sound()
        bpy.ops.object.mode_set(mode="EDIT")
        self.assert_refused("Leave Edit Mode")

    def test_the_mesh_stands_for_its_armature(self):
        rig = add_character()
        add_sound(short_line(self.folder / "line.wav"))
        activate(rig.children[0])
        bpy.ops.a2g.generate()
        self.assertIsNotNone(rig.animation_data.action)

    def test_files_that_cannot_be_added(self):
        path = self.folder / "line.wav"
        self.assert_refused("no file", bpy.ops.a2g.add_sound, filepath=str(path))
        path.write_bytes(b"")
        self.assert_refused("is empty", bpy.ops.a2g.add_sound, filepath=str(path))
        path.write_bytes(b"not a sound" * 99)
        self.assert_refused(
            "no audio track, or is damaged", bpy.ops.a2g.add_sound, filepath=str(path)
        )

    def test_sounds_that_cannot_be_heard(self):
        add_character()
        path = write_wav(self.folder / "line.wav", np.zeros(32_000), 16_000)
        add_sound(path)
        self.assert_refused("'line' is silent")
        self.assert_refused("no strip named 'other'", strip="other")
        path.write_bytes(b"not a sound" * 99)
        self.reload()
        self.assert_refused("is damaged")
        path.unlink()
        self.assert_refused("is missing")

    def test_bad_choices(self):
        add_character()
        add_sound(short_line(self.folder / "line.wav"))
        with zipfile.ZipFile(self.folder / "script.docx", "w") as document:
            document.writestr("word/document.xml", "<w/>")
        self.assert_refused("Word.*plain text", transcript=document.filename)
        self.assert_refused("Cannot read", transcript=str(self.folder / "absent.txt"))
        self.assert_refused("no style 'Operatic'; it has Natural", style="Operatic")
        self.assert_refused("Energy must be", energy=7)
        self.assert_refused("not an MDT-A2G model", model=document.filename)

    def test_a_full_disk(self):
        add_character()
        add_sound()
        with mock.patch("shutil.disk_usage", return_value=mock.Mock(free=200_000)):
            self.assert_refused("disk of .* is full")

    def test_a_rig_that_is_no_humanoid(self):
        add_sound()
        bpy.ops.object.armature_add()
        self.assert_refused("not a humanoid")
