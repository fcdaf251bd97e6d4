"""Every change to a template shows up in review. Refresh with `make snapshots`."""

import os
import re
from pathlib import Path

import pytest
import yaml

from stacks.guard import dangers

FOLDER = Path(__file__).parent / "snapshots"
ASSET_HASH = re.compile(r"\b[0-9a-f]{64}(?=\.(zip|json))")
Dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def render(template):
    return ASSET_HASH.sub("ASSET", yaml.dump(template, Dumper=Dumper, width=110, allow_unicode=True))


@pytest.mark.parametrize("environment", ["local", "dev", "staging", "prod"])
def test_templates_match_their_snapshots(synthesized, environment):
    for stack, template in synthesized(environment).templates.items():
        path = FOLDER / environment / f"{stack}.yaml"
        recorded = path.read_text(encoding="utf-8") if path.exists() else ""
        # A refresh does not get past this. To lose the data on purpose, delete the snapshot.
        assert list(dangers(yaml.load(recorded, Loader) or {}, template)) == []
        if os.environ.get("UPDATE_SNAPSHOTS"):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(recorded := render(template), encoding="utf-8")
        assert render(template).splitlines() == recorded.splitlines(), f"{stack} changed: `make snapshots`"


def test_snapshots_hold_no_asset_hash(prod):
    assets = [path.name.split(".")[1] for path in prod.folder.glob("asset.*")]
    rendered = render(prod.templates)
    assert assets
    assert not [name for name in assets if name in rendered]
