"""How often the canary's rules are right, on simulated chats and the default configuration.

The verdicts are the production code's. The rates below are assumptions, not measurements of a store.
"""

import argparse
import random
from collections import Counter
from dataclasses import dataclass, replace
from statistics import median

from mangaassist.adapters.outcomes import Outcome
from mangaassist.adapters.rollout.probes import PAIRS_AT_ONCE
from mangaassist.adapters.rollout.verdict import Evidence, Sides, answered, judge
from mangaassist.config.adapters import RolloutConfig

VOTING_SHARE = 0.05


@dataclass(frozen=True)
class Version:
    error: float = 0.005
    empty: float = 0.001
    runaway: float = 0.03
    unhelpful: float = 0.2
    slowness: float = 1

    def chat(self, dice: random.Random, *, shopper: bool) -> Counter[str]:
        counts = Outcome(
            None,
            None,
            error=dice.random() < self.error,
            empty=dice.random() < self.empty,
            runaway=dice.random() < self.runaway,
            first_token_ms=400 * self.slowness * dice.lognormvariate(0, 0.6),
            per_token_ms=25 * self.slowness * dice.lognormvariate(0, 0.3),
        ).counts()
        if shopper and dice.random() < VOTING_SHARE:
            counts.update(votes=1, unhelpful=int(dice.random() < self.unhelpful))
        return counts


STABLE = Version()
CANARIES = {
    "as good as stable": STABLE,
    "10% errors": replace(STABLE, error=0.1),
    "every reply empty": replace(STABLE, empty=1),
    "30% runaway": replace(STABLE, runaway=0.3),
    "twice as slow": replace(STABLE, slowness=2),
    "70% unhelpful": replace(STABLE, unhelpful=0.7),
}


def roll_out(canary: Version, per_minute: float, dice: random.Random) -> tuple[bool, int]:
    """Whether it was promoted, and how many shoppers' chats it was given."""
    config, live, probes = RolloutConfig(), Sides(), Sides()
    earlier_votes = Counter(votes=200, unhelpful=round(200 * STABLE.unhelpful))
    for percent in config.steps:
        step, step_probes, seconds, action = Sides(), 0, 0, "wait"
        arrival = dice.expovariate(per_minute / 60)
        while action != "pass":
            seconds += config.poll_seconds
            while arrival < seconds:
                arrival += dice.expovariate(per_minute / 60)
                side, version = (
                    (step.canary, canary) if dice.random() < percent / 100 else (step.stable, STABLE)
                )
                side.update(version.chat(dice, shopper=True))
            for _ in range(PAIRS_AT_ONCE if action == "hold" else 0):
                probes.stable.update(STABLE.chat(dice, shopper=False))
                probes.canary.update(counts := canary.chat(dice, shopper=False))
                step_probes += answered(counts)
            so_far = live + step
            evidence = Evidence(
                percent, seconds, step, so_far, probes, step_probes, earlier_votes + so_far.stable
            )
            if (action := judge(evidence, config).action) == "fail":
                return False, so_far.canary["chats"]
        live += step
    return True, live.canary["chats"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rollouts", type=int, default=200)
    rollouts = parser.parse_args().rollouts
    print(f"{'canary':20}{'chats/min':>10}{'rolled back':>13}{'median chats given':>20}")
    for name, canary in CANARIES.items():
        for per_minute in (2, 200):
            dice = random.Random(0)
            runs = [roll_out(canary, per_minute, dice) for _ in range(rollouts)]
            stopped = [chats for promoted, chats in runs if not promoted]
            given = f"{median(stopped):.0f}" if stopped else "-"
            print(f"{name:20}{per_minute:10}{len(stopped) / rollouts:13.1%}{given:>20}", flush=True)


if __name__ == "__main__":
    main()
