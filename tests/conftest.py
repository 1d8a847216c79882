from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared_data():
    """Third-party recordings and rigs, which a plain clone does not have."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the third-party test data is absent")
    return folder
