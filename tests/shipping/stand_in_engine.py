"""Stands in for `docker` and `podman`: packs the build context as one layer and pushes it to a registry.

As the real ones do, it pushes an OCI manifest unless its flags ask for Docker's format.
"""

import hashlib
import io
import json
import os
import sys
import tarfile
import urllib.request
from pathlib import Path
from urllib.parse import urljoin

DOCKER_V2 = "application/vnd.docker.distribution.manifest.v2+json"
OCI = "application/vnd.oci.image.manifest.v1+json"


def push(reference, layer, media_type=DOCKER_V2, architecture="amd64", cuda="13.0.3"):
    host, _, path = reference.partition("/")
    name, _, tag = path.partition(":")
    assert host.startswith("127.0.0.1:")
    base = f"http://{host}/v2/{name}"
    settings = json.dumps({"architecture": architecture, "config": {"Env": [f"CUDA_VERSION={cuda}"]}})
    blobs = []
    for content in (settings.encode(), layer):
        digest = f"sha256:{hashlib.sha256(content).hexdigest()}"
        upload = urljoin(base, _send("POST", f"{base}/blobs/uploads/", b"")["Location"])
        _send("PUT", f"{upload}{'&' if '?' in upload else '?'}digest={digest}", content)
        blobs.append({"digest": digest, "size": len(content)})
    manifest = {"schemaVersion": 2, "mediaType": media_type, "config": blobs[0], "layers": blobs[1:]}
    headers = _send("PUT", f"{base}/manifests/{tag}", json.dumps(manifest, indent=3).encode(), media_type)
    return headers["Docker-Content-Digest"]


def _send(method, url, body, content_type="application/octet-stream"):
    request = urllib.request.Request(url, body, {"Content-Type": content_type}, method=method)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        return response.headers


def main(engine, *arguments):
    behaviour = json.loads(os.environ.get("STAND_IN_ENGINE", "{}"))
    if arguments[0] == "info" or arguments == ("buildx", "version"):
        return int(engine in behaviour.get("stopped", []))
    with Path(os.environ["STAND_IN_LOG"]).open("a") as log:
        stdin = sys.stdin.read() if arguments[0] == "login" else ""
        print(json.dumps({"command": [engine, *arguments], "stdin": stdin}), file=log)
    if arguments[0] == "login" or "status" in behaviour:
        return 0 if arguments[0] == "login" else behaviour["status"]
    if arguments[0] == "build":
        return 0
    if engine == "docker":
        output = dict(pair.split("=") for pair in arguments[arguments.index("--output") + 1].split(","))
        reference = output["name"]
        plain = output.get("oci-mediatypes") == "false" and "--provenance=false" in arguments
    else:
        reference, plain = arguments[-1], "v2s2" in arguments
    layer = io.BytesIO()
    with tarfile.open(fileobj=layer, mode="w") as archive:
        archive.add(".")
    push(
        reference,
        layer.getvalue(),
        **{"media_type": DOCKER_V2 if plain else OCI} | behaviour.get("image", {}),
    )
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
