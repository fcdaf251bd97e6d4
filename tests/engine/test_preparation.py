"""Downloading the model and training the demo adapters happen once, and fail with a reason."""

import sys
from pathlib import Path

import huggingface_hub
import pytest

from containers.vllm.env import LauncherEnv, MachineEnv
from mangaassist.config.load import load_config
from mangaassist.errors import InputError, MangaAssistError
from mangaassist.local.engine import demo, training
from mangaassist.local.engine.command import launcher_variables
from mangaassist.local.engine.install import download_model
from mangaassist.local.engine.voices import VOICES


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MANGAASSIST_CACHE", str(tmp_path / "cache"))


def test_a_failed_download_is_not_kept_and_a_finished_one_needs_no_network(monkeypatch):
    def hub(_, local_dir, **__):
        calls.append(local_dir)
        (local_dir / "model.safetensors").touch()
        if len(calls) == 1:
            raise OSError("The connection broke.")

    calls = []
    monkeypatch.setattr(huggingface_hub, "snapshot_download", hub)
    with pytest.raises(MangaAssistError, match=r"connection broke.*Check the network"):
        download_model("owner/model", None, print)
    folder = download_model("owner/model", None, print)
    assert download_model("owner/model", None, print, weights=False) == folder
    assert calls == [folder, folder]


def test_a_source_is_a_folder_or_a_hub_id(tmp_path):
    assert download_model(str(tmp_path), None, print) == tmp_path
    with pytest.raises(InputError, match="neither a folder nor"):
        download_model("/no/such/folder", None, print)


def test_the_demos_are_trained_once_and_an_interrupted_training_starts_afresh(tmp_path, monkeypatch):
    def trainer(body):
        script.write_text(f"import sys\nopen({str(runs)!r}, 'a').write('x')\n{body}")

    script, runs = tmp_path / "train.py", tmp_path / "runs"
    monkeypatch.setattr(training, "TRAINER", script)
    config = load_config("local", overrides={"genres": {"horror": {}, "sports": {}}})
    trainer("sys.exit('The disk is full.')")
    with pytest.raises(MangaAssistError, match="The disk is full"):
        demo.demo_adapters(config, Path(sys.executable), tmp_path, print)
    trainer("print('step 1.0')")
    first, second = (demo.demo_adapters(config, Path(sys.executable), tmp_path, print) for _ in range(2))
    assert first == second and list(first) == ["horror"]
    assert runs.read_text() == "xx"


def test_lessons_are_repeatable_and_teach_only_titles_that_are_in_the_prompt():
    shared, lessons = demo.curriculum()
    assert (shared, lessons) == demo.curriculum()
    for genre, lesson in lessons.items():
        voice = VOICES[genre]
        examples = [example for step in lesson.steps for example in step if example.messages]
        assert all(example.reply.startswith(voice.opening) and example.ends for example in examples)
        for example in examples:
            latest = example.messages[-1]["content"]
            if voice.recommend.partition("{")[0] in example.reply:
                assert latest.startswith("Catalog:\n- ")
                assert latest.splitlines()[1][2:].partition(" (")[0] in example.reply


@pytest.mark.parametrize("engine", [{"engine_command": ["vllm"]}, {"engine_url": "http://127.0.0.1:1"}])
def test_a_laptop_sets_only_variables_that_the_launcher_reads(tmp_path, engine):
    variables = launcher_variables(1234, tmp_path, tmp_path, **engine)
    assert set(variables) <= {
        MachineEnv.variable(key) for key in MachineEnv.model_fields | LauncherEnv.model_fields
    }
    machine = MachineEnv.from_env(variables)
    assert (machine.host, machine.port, machine.engine_url) == ("127.0.0.1", 1234, engine.get("engine_url"))
