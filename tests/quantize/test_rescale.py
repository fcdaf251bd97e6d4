import numpy as np
import pytest

from mangaassist.adapters.rescale import rescale
from mangaassist.adapters.version import WEIGHTS_FILE, AdapterError
from mangaassist.config.names import ADAPTER_SCALES
from tests.support.adapter_folders import lora_tensors, write_adapter

LAYER = "model.layers.1.self_attn.v_proj"


def write_scales(folder, inputs, outputs):
    np.savez(folder / ADAPTER_SCALES, **{f"{LAYER}.lora_A": inputs, f"{LAYER}.lora_B": outputs})


@pytest.mark.parametrize("dtype", ["F32", "F16", "BF16"])
def test_each_half_takes_its_own_channels_scales_and_other_layers_stay(tmp_path, dtype):
    # Powers of two are exact in every number type.
    inputs, outputs = (2.0 ** (np.arange(width, dtype=np.float32) % 3) for width in (32, 16))
    write_scales(tmp_path, inputs, outputs)
    tensors = {name: np.round(values * 256) / 256 for name, values in lora_tensors().items()}
    adapter = write_adapter(tmp_path / "adapter", tensors=tensors, dtype=dtype)
    tensors[f"base_model.model.{LAYER}.lora_A.weight"] *= inputs
    tensors[f"base_model.model.{LAYER}.lora_B.weight"] *= outputs[:, None]
    expected = write_adapter(tmp_path / "expected", tensors=tensors, dtype=dtype)
    rescale(adapter, tmp_path)
    assert (adapter / WEIGHTS_FILE).read_bytes() == (expected / WEIGHTS_FILE).read_bytes()


def test_unquantized_weights_leave_an_adapter_alone(tmp_path):
    weights = write_adapter(tmp_path / "adapter") / WEIGHTS_FILE
    before = weights.read_bytes()
    rescale(weights.parent, tmp_path)
    assert weights.read_bytes() == before


def test_an_adapter_that_would_overflow_never_reaches_the_engine(tmp_path):
    write_scales(tmp_path, np.full(32, 1e8, np.float32), np.ones(16, np.float32))
    with pytest.raises(AdapterError, match="overflows"):
        rescale(write_adapter(tmp_path / "adapter", dtype="F16"), tmp_path)
