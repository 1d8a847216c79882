"""Reports each test that runs inside Blender as a test of its own."""

import ast
from pathlib import Path

import pytest

INSIDE = Path(__file__).with_name("inside")
TESTS = [
    f"{path.stem}.{cls.name}.{method.name}"
    for path in sorted(INSIDE.glob("*.py"))
    if path.stem not in ("paper_model", "outcomes")  # each has a caller of its own
    for cls in ast.parse(path.read_text(encoding="utf-8")).body
    if isinstance(cls, ast.ClassDef)
    for method in cls.body
    if getattr(method, "name", "").startswith("test_")
]


@pytest.mark.parametrize("test", TESTS)
def test_inside_blender(blender, test):
    blender(test)


def test_a_skip_or_a_failure_inside_blender_is_reported_as_one(blender):
    with pytest.raises(pytest.skip.Exception, match="on purpose"):
        blender("outcomes.Outcomes.test_skipped")
    with pytest.raises(AssertionError, match="on purpose"):
        blender("outcomes.Outcomes.test_failed_in_a_subtest")
