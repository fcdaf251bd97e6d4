import json

import pytest

from mangaassist.config.quantize import QuantizeConfig
from mangaassist.errors import InputError, MangaAssistError
from mangaassist.release.quantization.inputs import memory
from mangaassist.release.quantization.source import FolderSource, check_adoptable, check_source
from quantize.checks import check_layers, check_memory, explain_memory
from tests.support.tiny_model import CONFIG, write_model

SEVEN_B = {"model.embed_tokens.weight": (152064, 3584), "lm_head.weight": (152064, 3584)} | {
    f"model.layers.{layer}.{name}.weight": shape
    for layer in range(28)
    for name, shape in {
        "q_proj": (3584, 3584),
        "k_proj": (512, 3584),
        "v_proj": (512, 3584),
        "o_proj": (3584, 3584),
        "gate_proj": (18944, 3584),
        "up_proj": (18944, 3584),
        "down_proj": (3584, 18944),
    }.items()
}


def source(folder, **changes):
    return FolderSource(folder.name, write_model(folder, **changes))


def test_a_layer_that_the_group_size_does_not_divide_is_named_with_the_sizes_that_fit(tmp_path):
    shapes = source(tmp_path, num_hidden_layers=1).shapes()
    with pytest.raises(InputError, match=r"layers\.0\.mlp\.down_proj is 192 wide.* 128\. .* to 64 or 32\."):
        check_layers(shapes, 128)
    check_layers(shapes, 64)


def test_a_model_that_no_group_size_fits_is_told_to_stay_unquantized():
    with pytest.raises(InputError, match="quantization: none"):
        check_layers({"model.layers.0.mlp.down_proj.weight": (128, 200)}, 128)


def on(instance_type, **settings):
    host, gpu = memory("sagemaker", instance_type)
    check_memory(SEVEN_B, QuantizeConfig(**settings), host_bytes=host, gpu_bytes=gpu)


def test_the_default_job_holds_a_7b_model_and_the_smallest_instance_does_not():
    on(QuantizeConfig().instance_type)
    on("ml.g5.2xlarge")
    with pytest.raises(MangaAssistError, match=r"16\.0 GiB.*instance_type"):
        on("ml.g5.xlarge")


def test_samples_that_cannot_fit_are_blamed_instead_of_the_model():
    with pytest.raises(
        MangaAssistError, match=r"GPU memory.*sample_tokens \(now 4096\).*samples \(now 128\)"
    ):
        on("ml.g5.4xlarge", sample_tokens=4096)


def test_a_wrapped_allocation_failure_is_recognised_and_other_faults_are_not():
    wrapped = RuntimeError("calibration failed")
    wrapped.__cause__ = RuntimeError("DefaultCPUAllocator: can't allocate memory")
    assert "quantize.sample_tokens (now 512)" in explain_memory(wrapped, QuantizeConfig())
    assert explain_memory(RuntimeError("shapes do not match"), QuantizeConfig()) is None


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("tokenizer.json", None, "has no tokenizer.json"),
        ("model.safetensors", None, "no safetensors weights"),
        ("model.safetensors", "version https://git-lfs", "Git LFS pointer"),
        ("tokenizer_config.json", "{}", "no chat template"),
        ("config.json", "[", "not valid JSON"),
        ("config.json", json.dumps(CONFIG | {"quantization_config": {}}), "--adopt"),
    ],
)
def test_a_folder_that_cannot_be_quantized_is_refused(tmp_path, name, content, complaint):
    model = source(tmp_path)
    (tmp_path / name).write_text(content) if content else (tmp_path / name).unlink()
    with pytest.raises(InputError, match=complaint):
        check_source(model)


def test_weights_that_were_cut_short_are_refused(tmp_path):
    model, weights = source(tmp_path), tmp_path / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-1])
    with pytest.raises(InputError, match="truncated"):
        check_source(model)


def test_only_a_4_bit_checkpoint_of_the_same_model_can_be_adopted(tmp_path):
    awq = {"quant_method": "awq", "bits": 4, "group_size": 64, "zero_point": True, "version": "GEMM"}
    original = source(tmp_path / "original")
    assert check_adoptable(source(tmp_path / "a", quantization_config=awq), original) == 64
    with pytest.raises(InputError, match="not a 4-bit AWQ"):
        check_adoptable(source(tmp_path / "b", quantization_config=awq | {"quant_method": "gptq"}), original)
    with pytest.raises(InputError, match="num_hidden_layers is 1, not 2"):
        check_adoptable(source(tmp_path / "c", quantization_config=awq, num_hidden_layers=1), original)
