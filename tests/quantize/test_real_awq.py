"""Each back end in its pinned environment."""

import json
import shutil

import numpy as np
import pytest
import safetensors

from mangaassist.config.names import ADAPTER_SCALES
from mangaassist.release.quantization import store
from tests.support.adapter_folders import ALL_LINEAR, write_adapter
from tests.support.tiny_model import CONFIG

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]
NORM = "model.layers.0.input_layernorm.weight"


def read(folder, name):
    tensor = dict(safetensors.deserialize((folder / "model.safetensors").read_bytes()))[name]
    if tensor["dtype"] == "F16":
        return np.frombuffer(tensor["data"], "<f2").astype(np.float32)
    return (np.frombuffer(tensor["data"], "<u2").astype(np.uint32) << 16).view(np.float32)


@pytest.mark.parametrize(
    ("backend", "method"), [("llm-compressor", "compressed-tensors"), ("autoawq", "awq")]
)
def test_a_back_ends_output_passes_the_gate_with_an_adapter_and_can_be_adopted(project, backend, method):
    adapter = write_adapter(project.folder / "adapter", CONFIG, modules=ALL_LINEAR, scale=0.05)
    version = project.go_live("horror", adapter)
    made = project.quantize(project.config(backend=backend, max_perplexity_increase=0.1))
    folder, quality = store.built_folder(made.artifact), made.manifest.quality
    assert json.loads((folder / "config.json").read_text())["quantization_config"]["quant_method"] == method
    assert ADAPTER_SCALES in project.keys(made.artifact.prefix)
    assert made.manifest.weights_bytes < made.manifest.source_bytes
    assert quality.adapters[version].original != pytest.approx(quality.base.original, rel=0.001)
    # AWQ divided the norm by what it multiplied the next layer's inputs by. Recovering that from the
    # packed weights shows that they were unpacked rightly, which a random model's perplexity cannot.
    divided = read(project.folder / "model", NORM) / read(folder, NORM)
    with np.load(folder / ADAPTER_SCALES) as scales:
        ratio = scales["model.layers.0.self_attn.q_proj.lora_A"] / divided
    assert divided.max() > 2 * divided.min()
    assert np.median(abs(ratio / np.median(ratio) - 1)) < 0.06

    ready = shutil.copytree(folder, project.folder / "ready", ignore=shutil.ignore_patterns(ADAPTER_SCALES))
    adopted = project.quantize(project.config(group_size=128, max_perplexity_increase=0.1), adopt=str(ready))
    assert adopted.manifest.group_size == 64
    assert adopted.manifest.quality.base.quantized == pytest.approx(quality.base.quantized, rel=1e-3)
