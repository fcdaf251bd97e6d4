import json
import subprocess
import sys

import pytest

from mangaassist.cli.main import COMMANDS, main


def test_help_imports_nothing_heavy():
    code = "import sys, mangaassist.cli.main as m\ntry: m.main(['--help'])\nfinally: print(*sys.modules)"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert set(COMMANDS) <= set(printed.split())
    assert not {"boto3", "botocore", "pydantic", "aiohttp", "numpy", "yaml"} & set(printed.split())


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command, capsys):
    with pytest.raises(SystemExit) as exit_:
        main([command, "--help"])
    assert exit_.value.code == 0
    assert f"mangaassist {command}" in capsys.readouterr().out


@pytest.mark.parametrize("command", ["status", "up", "down", "plan", "doctor"])
def test_a_wrong_environment_is_one_message_and_exit_2(command, capsys):
    assert main(["--env", "nowhere", "--json", command]) == 2
    out, err = capsys.readouterr()
    assert json.loads(out) == {"ok": False, "error": err.strip()}
    assert "Unknown environment 'nowhere'" in err


def test_a_global_option_after_the_command_is_explained(capsys):
    with pytest.raises(SystemExit) as exit_:
        main(["status", "--json"])
    assert exit_.value.code == 2
    assert "go before the command" in capsys.readouterr().err


def test_no_error_can_steer_the_terminal(capsys):
    assert main(["catalog", "check", "\x1b[2J\u202emissing.csv"]) == 2
    assert capsys.readouterr().err.startswith("\\x1b[2J\\u202emissing.csv is not a file")
