"""What an operator does to a route: start a rollout, follow it, roll back, prune."""

import time
import uuid
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError

from mangaassist.adapters.bucket import files_prefix
from mangaassist.adapters.fit import misfit
from mangaassist.adapters.registry import Registry, checked_note
from mangaassist.adapters.rollout.steps import State, withdraw
from mangaassist.adapters.route import Route, served_versions
from mangaassist.adapters.table import Change, Event
from mangaassist.adapters.version import AdapterError, Manifest
from mangaassist.config.names import Output
from mangaassist.progress import Progress

FOLLOW_SECONDS = 0.5
_ORPHAN_AGE = timedelta(days=1)
"""Files without a manifest are an interrupted upload's, unless they are so new that it may be running."""
_EXPIRED = "its canary expired, because the rollout went silent"


def admit(registry: Registry, manifest: Manifest) -> Route:
    """The genre's route, if this version may be rolled onto it now."""
    routes, now = registry.table.routes(), time.time()
    route = routes.get(manifest.genre, Route(manifest.genre)).at(now)
    _require_idle(route)
    registry.bucket.servable(manifest.version)
    if reason := misfit(manifest, registry.limits, registry.target.base):
        raise AdapterError(f"{manifest.version} cannot be served: {reason}. Publish one that fits.")
    _require_slots(registry, {*served_versions(routes.values(), now), manifest.version})
    return route


def start_rollout(registry: Registry, manifest: Manifest) -> str:
    """Take the genre's route, hand it to a new execution, and return that one's name."""
    genre, version, table = manifest.genre, manifest.version, registry.table
    config, machine = registry.deployment.config, registry.deployment.output(Output.ROLLOUT)
    name = f"{version}-{uuid.uuid4().hex[:8]}"
    admit(registry, manifest)
    if (stale := table.route(genre)).rollout and not stale.at(time.time()).canary:
        withdraw(table, genre, stale.rollout, _EXPIRED)

    def claim(route: Route) -> Change:
        _require_idle(route.at(time.time()))
        if route.stable == version:
            raise AdapterError(f"{version} has just become the stable version. Nothing is left to do.")
        until = time.time() + config.rollout.lease_seconds
        claimed = replace(route, canary=version, percent=0, rollout=name, canary_until=until, note="starting")
        return claimed, Event("started", version, registry.who, f"from {route.stable or 'base'}", name)

    table.change(genre, claim)
    try:
        # Another genre's rollout may have taken the last slot since `admit`.
        _require_slots(registry, served_versions(table.routes().values(), time.time()))
        state = State(genre=genre, version=version, rollout=name, system=config.prompt.system)
        registry.deployment.client("stepfunctions").start_execution(
            stateMachineArn=machine, name=name, input=state.model_dump_json()
        )
    except (AdapterError, ClientError, BotoCoreError, KeyboardInterrupt) as error:
        withdraw(table, genre, name, f"it could not start: {error}")
        raise
    return name


def follow(registry: Registry, genre: str, rollout: str, progress: Progress) -> dict[str, Any]:
    """Report a rollout as it goes, and return its last event: `promoted` or `rolled-back`."""
    table, told, note = registry.table, set(), ""
    while True:
        route = table.route(genre)
        events = [event for event in table.history(genre, 200) if event["rollout"] == rollout]
        for event in events:
            if event["action"] in ("promoted", "rolled-back"):
                return event
            if event["when"] not in told:
                told.add(event["when"])
                progress(f"{event['action']}: {event['detail']}")
        if route.rollout != rollout:
            raise AdapterError(f"The rollout has ended. See `mangaassist adapter history {genre}`.")
        if route.note != note:
            progress(f"  {(note := route.note)}")
        if not route.at(time.time()).canary:
            withdraw(table, genre, rollout, _EXPIRED)
        time.sleep(FOLLOW_SECONDS)


def roll_back(
    registry: Registry, genre: str, *, only: str | None = None, to_base: bool = False, note: str = ""
) -> tuple[Route, Event]:
    """Remove the canary if there is one, or else go back from the stable version. One write does either."""
    note, who = checked_note(note), registry.who

    def decide(stored: Route) -> Change:
        route = stored.at(time.time())
        leaving = route.canary or route.stable
        if leaving is None:
            raise AdapterError(f"{genre} is served by the base model, so there is nothing to roll back.")
        if only and only != leaving:
            raise AdapterError(f"Nothing was changed: a rollback would remove {leaving}, not {only}.")
        if to_base:
            after = route.reverted(None)
        elif route.canary:
            after = route.without_canary()
        elif route.previous or route.replaced_base:
            after = route.reverted(route.previous)
        else:
            raise AdapterError(
                f"{genre} has no previous version to go back to. Roll out another, or add --to-base "
                f"to have the base model answer in place of {leaving}."
            )
        detail = f"an operator went back to {after.stable or 'the base model'}" + (
            f": {note}" if note else ""
        )
        return after, Event("rolled-back", leaving, who, detail, stored.rollout)

    change = registry.table.change(genre, decide)
    assert change is not None and change[1] is not None
    return change[0], change[1]


@dataclass(frozen=True)
class Pruned:
    versions: list[str]
    size: int


def prune(registry: Registry, genre: str | None, *, keep: int = 0, dry_run: bool = False) -> Pruned:
    """Delete the files of versions that are not stable, canary, previous or among the `keep` newest."""
    bucket, manifests = registry.bucket, registry.bucket.manifests(genre)
    stored, versions, size = bucket.stored(manifests), [], 0
    for manifest in stored:
        siblings = [other for other in stored if other.genre == manifest.genre]
        # Read for each version, since a rollout may start meanwhile.
        route = registry.table.route(manifest.genre)
        spared = {route.stable, route.canary, route.previous}
        spared |= {other.version for other in siblings[::-1][:keep]}
        if any(other.version in spared for other in siblings if other.hash == manifest.hash):
            continue
        versions.append(manifest.version)
        size += manifest.size
        if not dry_run:
            for entry in list(bucket.objects(files_prefix(manifest.genre, manifest.hash))):
                bucket.delete(entry["Key"])
            registry.table.log(manifest.genre, Event("pruned", manifest.version, registry.who))

    known = tuple(files_prefix(manifest.genre, manifest.hash) for manifest in manifests)
    for entry in list(bucket.objects(f"files/{genre}/" if genre else "files/")):
        if not entry["Key"].startswith(known) and entry["LastModified"] < datetime.now(UTC) - _ORPHAN_AGE:
            size += entry["Size"]
            if not dry_run:
                bucket.delete(entry["Key"])
    return Pruned(versions, size)


def _require_idle(route: Route) -> None:
    if route.canary:
        raise AdapterError(
            f"A rollout of {route.canary} is already running ({route.note}). Wait for it to end, "
            f"or stop it with `mangaassist adapter rollback {route.genre}`."
        )


def _require_slots(registry: Registry, versions: Iterable[str]) -> None:
    if (needed := len(set(versions))) > registry.limits.slots:
        raise AdapterError(
            f"This rollout needs {needed} adapter slots, but {registry.limits.slots} are deployed. "
            "Wait for another genre's rollout to end, or raise engine.max_loras and deploy."
        )
