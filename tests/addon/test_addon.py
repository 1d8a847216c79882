import pytest


@pytest.mark.parametrize(
    "module", ["installing", "hearing", "mishaps", "workflow", "rigs", "batches"]
)
def test_inside_blender(blender, module):
    blender(module)
