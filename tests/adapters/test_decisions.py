import math
import random
from collections import Counter
from dataclasses import replace

import pytest

from mangaassist.adapters.outcomes import Outcome, is_runaway
from mangaassist.adapters.rollout.gate import Measurements, judge_gate
from mangaassist.adapters.rollout.verdict import Evidence, Sides, judge
from mangaassist.adapters.route import Route
from mangaassist.config.adapters import RolloutConfig
from mangaassist.config.load import load_config
from mangaassist.errors import ConfigError

CONFIG = RolloutConfig()
SHOPPERS = [f"shopper-{number}" for number in range(4000)]


def chats(count, first=300, each=25, **faults):
    noise, total = random.Random(count), Counter()
    for _ in range(count):
        slower = noise.lognormvariate(0, 0.3)
        total += Outcome(
            "v", "g", first_token_ms=first * slower, per_token_ms=each * slower, **faults
        ).counts()
    return total


def verdict(canary, stable, *, seconds=300, percent=25, probes=None, earlier=None):
    step, probes = Sides(canary=canary, stable=stable), probes or Sides()
    rollout = step + (earlier or Sides())
    evidence = Evidence(percent, seconds, step, rollout, probes, probes.canary["chats"], rollout.stable)
    return judge(evidence, CONFIG)


def test_a_shopper_stays_on_one_side_as_the_canary_grows():
    earlier = set()
    for percent in (0, 5, 25, 50, 100):
        route = Route("shonen", stable="old", canary="new", percent=percent)
        chosen = {shopper for shopper in SHOPPERS if route.candidates(shopper) == ["new", "old"]}
        assert earlier <= chosen and len(chosen) == pytest.approx(40 * percent, rel=0.15)
        earlier = chosen


def test_each_canary_falls_on_other_shoppers():
    routes = (Route("shonen", canary=canary, percent=5) for canary in ("a", "b"))
    first, second = ({s for s in SHOPPERS if route.candidates(s)} for route in routes)
    assert len(first & second) < len(first) / 5


def test_a_step_needs_both_its_time_and_its_chats():
    assert verdict(chats(50), chats(150), seconds=299).action == "wait"
    assert verdict(chats(50), chats(150)).action == "pass"
    assert verdict(chats(19), chats(150)).action == "hold"
    assert verdict(Counter(), Counter(), seconds=2100).action == "fail"


def test_an_outage_of_both_sides_is_not_a_pass():
    assert verdict(chats(50, error=True), chats(50, error=True)).action == "hold"


@pytest.mark.parametrize(
    ("canary", "reason"),
    [
        (chats(15) + chats(5, error=True), "errors in 5 of 20"),
        (chats(15) + chats(5, fell_back=True), "fallbacks in 5 of 20"),
        (chats(15) + chats(5, empty=True), "empty replies in 5 of 20"),
        (chats(15) + chats(5, runaway=True), "runaway replies in 5 of 20"),
        (chats(20, first=900), "time to first token"),
        (chats(20, each=50), "time per token"),
        (chats(20) + Counter(votes=15, unhelpful=15), "unhelpful feedback in 15 of 15"),
    ],
)
def test_each_signal_fails_a_canary_without_waiting_for_the_step(canary, reason):
    found = verdict(canary, chats(400), seconds=10)
    assert found.action == "fail" and reason in found.reason


def test_one_error_holds_a_step_until_more_chats_settle_it():
    assert verdict(chats(20) + chats(1, error=True), chats(400)).action == "hold"
    assert verdict(chats(60) + chats(1, error=True), chats(400)).action == "pass"


def test_one_stall_or_one_vote_does_not_fail_a_canary():
    canary = chats(20) + chats(1, first=20000) + Counter(votes=1, unhelpful=1)
    assert verdict(canary, chats(400) + Counter(votes=20)).action == "pass"


def test_good_probes_do_not_hide_bad_chats():
    probes = Sides(canary=chats(400), stable=chats(400))
    assert verdict(chats(2, empty=True), chats(10), probes=probes).action == "hold"
    assert verdict(chats(3, empty=True), chats(40), probes=probes).action == "fail"


def test_the_last_step_is_compared_with_stables_earlier_chats():
    earlier = Sides(canary=chats(900), stable=chats(900))
    assert verdict(chats(25) + chats(5, error=True), Counter(), percent=100, earlier=earlier).action == "fail"
    assert verdict(chats(30, first=2000), Counter(), percent=100, earlier=earlier).action == "pass"


BASE = [[-2.0, -3.0], [-1.0, -4.0]]
BETTER = [[-1.8, -2.9], [-1.0, -3.5]]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"version": [[-1.8, math.nan], [-1.0, -3.5]]}, "its log-probabilities are not finite"),
        ({"base_after": [[math.nan, math.nan]]}, "corrupted"),
        ({"base_after": [[-11.0, -11.0], [-11.0, -11.0]]}, "corrupted"),
        ({"base_before": [[]]}, "nothing can be judged"),
        (
            {"version": [[-2.02, -3.0], [-1.0, -3.98]], "base_after": [[-2.0, -3.02], [-1.02, -4.0]]},
            "nothing",
        ),
        ({"version": [[-9999.0, -9999.0]]}, "perplexity_margin"),
    ],
)
def test_the_gates_verdicts(change, reason):
    seen = Measurements(BETTER, BASE, "the base model", BASE, BASE, "Try this.")
    assert judge_gate(seen, 0.1).passed
    result = judge_gate(replace(seen, **change), 0.1)
    assert not result.passed and reason in result.reason


def test_runaway_replies():
    assert is_runaway("Try this one.", "length") and is_runaway("and then " * 40, "stop")
    assert not is_runaway("", "stop") and not is_runaway("この作品がおすすめです。静かな町の話です。", "stop")


@pytest.mark.parametrize("step_seconds", [1, 300, 86400])
def test_no_configuration_outgrows_an_executions_history(step_seconds):
    config = RolloutConfig(step_seconds=step_seconds, lease_seconds=600)
    assert 10 * config.longest_seconds / config.poll_seconds < 25000


@pytest.mark.parametrize(
    "rollout",
    [{"steps": [50, 25]}, {"steps": []}, {"steps": [0, 100]}, {"step_seconds": 86400, "lease_seconds": 60}],
    ids=str,
)
def test_a_plan_that_cannot_work_is_refused(rollout):
    with pytest.raises(ConfigError, match="rollout"):
        load_config("local", overrides={"rollout": rollout})
