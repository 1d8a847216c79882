"""The default recipe, on the corpus that the embedded model is trained on."""

from mdt_a2g.training.data.prepared import read_index


def test_it_keeps_a_take_to_evaluate_on(shared_data, script, tmp_path):
    small = "data.montage.takes_per_style=1"
    script("prepare", shared_data / "corpus", "-o", tmp_path, "--set", small)
    tests = [take.name for take in read_index(tmp_path).takes if take.split == "test"]
    assert tests == ["2/2_scott_0_2_2"]
