"""What only real vLLM can show about the launcher."""

import json
import re
import subprocess
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from botocore.exceptions import ClientError

from mangaassist.adapters.publish import publish
from mangaassist.adapters.registry import Registry
from mangaassist.config.chat import SamplingConfig
from mangaassist.config.names import Output
from mangaassist.local.engine.command import BLOCK_TOKENS, SCRIPTS
from mangaassist.local.engine.install import download_model
from mangaassist.local.harness import wait_until
from mangaassist.model.request import chat_request
from tests.support.adapter_folders import write_adapter

pytestmark = pytest.mark.engine

TEXT = "A young swordsman leaves his village to find the rival who took everything from him."


def invoke(real, **body):
    runtime = real.deployment.client("sagemaker-runtime", retries={"total_max_attempts": 1})
    answer = runtime.invoke_endpoint(
        EndpointName=real.deployment.output(Output.ENDPOINT), Body=json.dumps(body)
    )
    return json.load(answer["Body"])


def scores(real, model):
    answer = invoke(real, model=model, prompt=TEXT, max_tokens=1, prompt_logprobs=0)
    assert answer["model"] == model
    return np.array(
        [e["logprob"] for token in answer["choices"][0]["prompt_logprobs"][1:] for e in token.values()]
    )


def distance(first, second):
    return np.abs(first - second).mean()


def base_config(real):
    return json.loads((download_model(real.config.model.source, None, print) / "config.json").read_text())


def published(real, folder, **options):
    write_adapter(folder, base_config(real), base_model_name_or_path=real.config.model.source, **options)
    return publish(Registry(real.deployment), "horror", folder).manifest.version


def launcher(real):
    [service] = real.services("model").values()
    return service


def running_in_vllm(real):
    command = next(
        c for child in launcher(real).process.find().children() if "--port" in (c := child.cmdline())
    )
    with urllib.request.urlopen(f"http://127.0.0.1:{command[command.index('--port') + 1]}/metrics") as answer:
        return float(re.search(r"^vllm:num_requests_running\S* (\S+)", answer.read().decode(), re.M)[1])


def test_after_more_versions_than_vllm_holds_the_oldest_and_the_base_answer_as_before(real, tmp_path):
    base = scores(real, "base")
    count = real.config.adapter_slots + 1
    versions = [published(real, tmp_path / str(seed), seed=seed, rank=4, scale=0.1) for seed in range(count)]
    first = [scores(real, version) for version in versions]
    # Every slot is taken now, and these share batches.
    with ThreadPoolExecutor() as pool:
        oldest, newest, base_again = pool.map(lambda m: scores(real, m), [versions[0], versions[-1], "base"])

    apart = min(distance(first[0], other) for other in [base, *first[1:]])
    assert apart > 0.2
    assert (
        max(distance(oldest, first[0]), distance(newest, first[-1]), distance(base_again, base)) < apart / 4
    )


def test_a_caller_that_leaves_ends_vllm_s_generation(real):
    messages = [{"role": "user", "content": "Tell me a story."}]
    body = {"model": "base", "messages": messages, "stream": True, "max_tokens": 4000, "ignore_eos": True}
    url = launcher(real).health.replace("/ping", "/invocations")
    with urllib.request.urlopen(url, json.dumps(body).encode()) as stream:
        stream.readline()
        wait_until(lambda: running_in_vllm(real) >= 1, "vLLM to count the request")
    wait_until(lambda: running_in_vllm(real) == 0, "vLLM to abort the request", seconds=30)
    wait_until(lambda: '"EngineKvUse"' in real.log("model"), "the launcher to report vLLM's gauges")


@pytest.mark.parametrize("adapted", [False, True])
def test_only_a_listed_title_can_be_in_bold_though_drafts_copy_another(real, tmp_path, adapted):
    model = published(real, tmp_path, rank=4, scale=0.001) if adapted else "base"
    said = "Read **Naruto** tonight. " * 3

    def bold(titles, temperature=0):
        messages = [{"role": "user", "content": "Go on."}, {"role": "assistant", "content": said + "Read"}]
        body = chat_request(model, messages, SamplingConfig(max_tokens=20, temperature=temperature), titles)
        whole = {"stream": False, "stream_options": None}
        continued = {"continue_final_message": True, "add_generation_prompt": False}
        reply = invoke(real, **body | whole | continued)["choices"][0]["message"]["content"]
        return set(re.findall(r"\*\*(.+?)\*\*", reply))

    listed = {"月の庭", 'Go, "Team"!'}
    assert bold(None) == {"Naruto"}
    assert set() < bold(listed) <= listed
    assert bold([]) == set()
    assert bold(listed, temperature=0.7) <= listed
    wait_until(lambda: '"EngineDraftAcceptance"' in real.log("model"), "the launcher to report the drafts")


def test_a_block_that_a_reply_s_last_drafts_fill_is_cached_for_the_next_turn(real):
    prompt, greedy = [504, 1556, 2606, 314, 1573] * 10, {"model": "base", "temperature": 0}
    filling = 2 * BLOCK_TOKENS + 1 - len(prompt)
    first = invoke(real, prompt=prompt, max_tokens=filling, return_token_ids=True, **greedy)
    longer = {"prompt": [*prompt, *first["choices"][0]["token_ids"], 30], "max_tokens": 1, "logprobs": 0}
    cached, anew = (invoke(real, **longer, **greedy, **salt) for salt in ({}, {"cache_salt": "anew"}))

    assert cached["usage"]["prompt_tokens_details"]["cached_tokens"] == 2 * BLOCK_TOKENS
    chances = [each["choices"][0]["logprobs"]["token_logprobs"] for each in (cached, anew)]
    assert chances[0] == pytest.approx(chances[1], abs=0.1)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["compare_lora_paths.py", "sample_with_drafts.py"])
def test_our_cpu_paths_compute_what_vllm_s_own_should(engine_python, name):
    script = Path(__file__).with_name(name)
    ran = subprocess.run(
        [engine_python, script], env={"PYTHONPATH": str(SCRIPTS)}, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stderr


@pytest.mark.slow
def test_finite_weights_that_overflow_cost_one_restart_and_then_the_base_is_itself_again(real, tmp_path):
    base, restarts = scores(real, "base"), real.metric("EngineRestarts")
    # Each update passes the check alone. The MLP multiplies the three together.
    version = published(real, tmp_path, rank=1, scale=1e8, modules=("gate_proj", "up_proj", "down_proj"))
    with pytest.raises(ClientError, match="not finite"):
        scores(real, version)
    wait_until(lambda: real.metric("EngineRestarts") == restarts + 1, "the launcher to restart vLLM")
    wait_until(lambda: real.log("model").count("engine ready") == restarts + 2, "vLLM to start", 900)

    def answers():
        try:
            return distance(scores(real, "base"), base) < 0.05
        except ClientError:
            return False

    wait_until(answers, "the base to answer as before")
    assert set(real.versions.values()) <= set(invoke(real, status="adapters")["loaded"])
