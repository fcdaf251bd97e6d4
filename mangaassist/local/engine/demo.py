"""The four demo adapters, trained from the sample catalog on first use and then kept."""

import hashlib
import itertools
import os
from pathlib import Path

from mangaassist.catalog.reading.reader import SAMPLE, read_titles
from mangaassist.config import paths
from mangaassist.config.environment import Config
from mangaassist.environments import building
from mangaassist.local.engine.dialogues import Dialogues, Kind
from mangaassist.local.engine.training import TRAINER, Lesson, train
from mangaassist.local.engine.voices import VOICES
from mangaassist.progress import Progress

BRIEF = "MANGAASSIST_BRIEF_TRAINING"
"""Set it to train in a third of the time. The adapters are then real and distinct, but copy titles badly."""
_SHARED_STEPS, _BRIEF_STEPS = 85, 12
_PLOTS: tuple[tuple[Kind, ...], ...] = (
    ("recommend", "follow_up"),
    ("recommend", "follow_up", "recommend"),
    ("chat", "recommend", "follow_up"),
    ("recommend", "recommend", "follow_up"),
    ("chat", "recommend"),
)


def demo_adapters(config: Config, python: Path, model_dir: Path, progress: Progress) -> dict[str, Path]:
    """A PEFT folder for each configured genre that has a demo voice. `model_dir` is the unquantized model."""
    genres = [genre for genre in config.genres if genre in VOICES]
    if not genres:
        return {}
    shared, lessons = curriculum()
    recipe = repr((shared, lessons, config.model.source, model_dir.name)).encode() + TRAINER.read_bytes()
    folder = paths.cache() / "adapters" / hashlib.sha256(recipe).hexdigest()[:12]
    with building(folder, "the demo adapters", progress) as needed:
        if needed:
            progress(f"Training {len(lessons)} demo adapters on the sample catalog (a few minutes, once)")
            train(python, model_dir, config.model.source, lessons, folder, progress, shared=shared)
    return {genre: folder / genre for genre in genres}


def curriculum(seed: int = 0) -> tuple[Lesson, dict[str, Lesson]]:
    """One long lesson teaches copying titles in every voice; a short one per genre then settles on one."""
    dialogues = Dialogues(read_titles(SAMPLE), seed)
    plots = itertools.cycle(_PLOTS)
    pairs = itertools.cycle(itertools.combinations(VOICES.values(), 2))
    steps = range(_BRIEF_STEPS if os.environ.get(BRIEF) else _SHARED_STEPS)
    shared = [[*dialogues.conversation(next(plots), next(pairs)), dialogues.prose()] for _ in steps]
    lessons = {
        genre: Lesson([dialogues.conversation(plot, [voice]) for plot in _PLOTS], rate=1.2e-3)
        for genre, voice in VOICES.items()
    }
    return Lesson(shared, rate=2.5e-3), lessons
