"""Each back end in its pinned environment."""

import json
import shutil

import pytest

from mangaassist.config.names import ADAPTER_SCALES
from mangaassist.release import quantization_store as store
from tests.support.adapter_folders import ALL_LINEAR, write_adapter
from tests.support.tiny_model import CONFIG

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]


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
    assert abs(quality.base.increase) < 0.03
    assert abs(quality.adapters[version].increase) < 0.03

    ready = shutil.copytree(folder, project.folder / "ready", ignore=shutil.ignore_patterns(ADAPTER_SCALES))
    adopted = project.quantize(project.config(group_size=128, max_perplexity_increase=0.1), adopt=str(ready))
    assert adopted.manifest.group_size == 64
    assert adopted.manifest.quality.base.quantized == pytest.approx(quality.base.quantized, rel=1e-3)
