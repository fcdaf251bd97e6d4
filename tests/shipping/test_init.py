import json
import os
import shutil
import subprocess
import sys
import zipfile

import pytest
from uv import find_uv_bin

from mangaassist.local import processes
from mangaassist.release.manifest import PROJECT, project_files
from tests.shipping.conftest import ROOT


def test_a_second_init_restores_what_is_missing_and_keeps_every_edit(project, tmp_path):
    folder, outside = tmp_path / "new" / "store", tmp_path / "outside.py"
    first = project.run("local", "init", folder).data
    assert {*project_files(ROOT), "README.md"} == set(first["created"])

    (folder / "config" / "prod.yaml").write_text("region: eu-west-1\n")
    (folder / "cdk.json").unlink()
    (folder / "app.py").unlink()
    (folder / "app.py").symlink_to(outside)
    second = project.run("local", "init", folder).data
    assert (second["created"], second["kept"]) == (["cdk.json"], ["app.py", "config/prod.yaml"])
    assert (folder / "config" / "prod.yaml").read_text() == "region: eu-west-1\n"
    assert not outside.exists()


@pytest.mark.parametrize("in_the_way", ["store", "store/stacks"])
def test_a_file_in_a_folder_s_place_stops_init_before_it_writes(project, tmp_path, in_the_way):
    (tmp_path / in_the_way).parent.mkdir(exist_ok=True)
    (tmp_path / in_the_way).write_text("mine")
    ran = project.run("local", "init", tmp_path / "store")
    assert ran.status == 2 and "is not a folder" in ran.stderr
    assert (tmp_path / in_the_way).read_text() == "mine" and not (tmp_path / "store" / "app.py").exists()


def test_every_part_that_the_manifest_names_exists():
    assert [entry for entry in PROJECT if not (ROOT / entry).exists()] == []


def run(*command, **options):
    ran = subprocess.run(command, capture_output=True, text=True, **options)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


def from_wheel(folder):
    # By way of the source distribution, so that it is tested too.
    run(find_uv_bin(), "build", "--out-dir", folder, ROOT)
    [wheel] = folder.glob("*.whl")
    names = zipfile.ZipFile(wheel).namelist()
    assert {name.split("/")[0] for name in names if ".dist-info/" not in name} == {"mangaassist"}
    return str(wheel), f"mangaassist @ {wheel.as_uri()}"


def from_git(folder):
    """A repository of the working tree, so that the test also holds before a commit."""
    for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for arguments in (["init"], ["add", "."], [*identity, "commit", "--no-gpg-sign", "-m", "Test"]):
        run("git", *arguments, cwd=folder)
    commit = run("git", "rev-parse", "HEAD", cwd=folder).strip()
    return f"git+{folder.as_uri()}", f"mangaassist @ git+{folder.as_uri()}@{commit}"


@pytest.mark.timeout(900)
@pytest.mark.parametrize("package", [from_wheel, pytest.param(from_git, marks=pytest.mark.slow)])
def test_an_installed_copy_writes_a_project_that_synthesizes_and_comes_up(package, tmp_path):
    venv, store = tmp_path / "venv", tmp_path / "my store"
    requirement, recorded = package(tmp_path / "source")
    run(find_uv_bin(), "venv", "--python", sys.executable, venv)
    run(find_uv_bin(), "pip", "install", "--python", venv, "-c", ROOT / "requirements.txt", requirement)
    ours = ("MANGAASSIST_HOME", "MANGAASSIST_PROJECT", "PYTHONPATH", "PYTHONDONTWRITEBYTECODE")
    env = {name: value for name, value in os.environ.items() if name not in ours}

    def mangaassist(*arguments, cwd=store):
        return json.loads(run(venv / "bin" / "mangaassist", "--json", *arguments, cwd=cwd, env=env))

    assert set(mangaassist("init", store.name, cwd=tmp_path)["created"]) == {
        *project_files(ROOT),
        "README.md",
    }
    assert recorded in (store / "requirements.txt").read_text().splitlines()
    assert not (store / "mangaassist").exists()
    tags = run(sys.executable, "-m", "mangaassist", "--json", "--env", "prod", "build", "--dry-run", cwd=ROOT)
    assert mangaassist("--env", "prod", "build", "--dry-run") == json.loads(tags)

    if package is from_git:  # `up` synthesizes too, which is enough where time is short.
        prod = {"CDK_OUTDIR": "cdk.out", "CDK_CONTEXT_JSON": '{"env": "prod"}'}
        run(venv / "bin" / "python", "app.py", cwd=store, env=env | prod)
        assert len(list(store.glob("cdk.out/MangaAssist-prod-*.template.json"))) == 5

    port = processes.free_port()
    url, command = f"http://127.0.0.1:{port}", [sys.executable, "-m", "mangaassist.local.standins.scripted"]
    engine = processes.Service("engine", [*command, "--port", str(port)], f"{url}/health", env)
    with processes.running(engine, tmp_path / "engine.log"):
        try:
            services = mangaassist("up", "--detach", "--engine-url", url)["services"]
            assert all(service["healthy"] for service in services)
            reply = mangaassist("chat", "Recommend a horror manga")
            assert reply["text"] and reply["sources"]
        finally:
            mangaassist("down")
    assert (store / ".mangaassist").is_dir()
