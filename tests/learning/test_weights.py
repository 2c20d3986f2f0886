import json
import pickle

import numpy as np
import pytest
from safetensors.numpy import save_file

from vecsim.errors import InputError
from vecsim.learning import weights
from vecsim.learning.mlp import Mlp


def test_arrays_and_metadata_come_back(tmp_path):
    arrays = {"view": np.arange(6.0).reshape(2, 3).T, "count": np.array(3)}
    weights.save(tmp_path / "w", "a test", arrays, {"sizes": [1, 2]})
    saved = weights.load(tmp_path / "w", "a test")
    np.testing.assert_equal(saved.arrays, arrays)
    assert saved.fact("sizes") == [1, 2]
    assert [path.name for path in tmp_path.iterdir()] == ["w"]


def test_a_diverged_network_does_not_replace_a_good_one(tmp_path):
    weights.save(tmp_path / "w", "a test", {"a": np.ones(2)})
    with pytest.raises(InputError, match="diverged"):
        weights.save(tmp_path / "w", "a test", {"a": np.array([np.nan])})
    assert weights.load(tmp_path / "w", "a test").array("a", None).tolist() == [1, 1]


def written(array=(1.0,), **changes):
    header = {"format_version": 1, "purpose": "a test", "metadata": {}} | changes
    return lambda path: save_file({"a": np.array(array)}, path, {"vecsim": json.dumps(header)})


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path: None, "cannot read"),
        (lambda path: path.mkdir(), "cannot read"),
        (lambda path: path.write_bytes(b""), "not a safetensors file"),
        (lambda path: path.write_bytes(pickle.dumps({"a": [1.0] * 9})), "not a safetensors file"),
        (lambda path: save_file({"a": np.ones(1)}, path), "not written by vecsim"),
        (written(format_version=2), "format version 2"),
        (written(purpose="a robot"), "for a robot, not for a test"),
        (written([np.inf]), "not finite"),
        (written([1.0, 2.0]), r"shape \(2,\), but \(1,\) is needed"),
    ],
)
def test_a_wrong_file_is_refused_with_the_cause(tmp_path, write, message):
    write(tmp_path / "w")
    with pytest.raises(InputError, match=message):
        weights.load(tmp_path / "w", "a test").array("a", 1)


def test_numpy_gives_the_outputs_of_torch(tmp_path):
    torch = pytest.importorskip("torch")
    from vecsim.learning.networks import arrays_of, mlp

    network, inputs = mlp(5, 7, 6, 2), torch.randn(9, 5)
    weights.save(tmp_path / "w", "a test", arrays_of(network, "q."))
    saved = weights.load(tmp_path / "w", "a test")
    assert Mlp.read(saved, 5, 2, "q.")(inputs.numpy()) == pytest.approx(
        network(inputs).detach().numpy(), abs=1e-6
    )
    with pytest.raises(InputError, match="shape"):
        Mlp.read(saved, 5, 3, "q.")
