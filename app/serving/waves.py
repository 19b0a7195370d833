"""Waves as moderators see them, and the decision on a whole wave."""

import time
from dataclasses import dataclass

from app import limits
from app.data.kinds import DECISIONS, WAVE_DECISIONS
from app.data.values import format_time
from app.data.world import World
from app.errors import Conflict, NotFound
from app.models.spam import waves
from app.models.spam.auto import AutoDetector
from app.models.spam.minhash import hash_link
from app.models.spam.normalization import fold, split_links
from app.models.spam.posts import MESSAGE, texts_of
from app.serving.runtime import Runtime
from app.serving.verdicts import spam_model
from app.serving.writer import Caller
from app.store.batch import batches_of
from app.store.log import Write
from app.store.model_verdicts import any_decided


@dataclass(frozen=True)
class Wave:
    id: str
    size: int
    members: list[str]
    sample: str
    link: str | None
    posts: int
    first_at: str | None
    last_at: str | None


def open_waves(world: World, model: AutoDetector, now: float) -> list[waves.Wave]:
    """Largest first."""
    return model.live(world).findings(world, now).waves


def find_wave(world: World, model: AutoDetector, id_: str, now: float) -> waves.Wave:
    for wave in open_waves(world, model, now):
        if wave.id == id_:
            return wave
    raise NotFound("No open wave has this id. It may have been decided meanwhile: list the waves again.")


def describe_wave(world: World, wave: waves.Wave) -> Wave:
    """A private message is the sample only if it is one of many near-copies. Otherwise the link is."""
    typical = wave.typical
    [text] = texts_of(world, wave.posts[typical : typical + 1])
    [linked] = texts_of(world, wave.posts[(wave.posts.links == wave.link).any(axis=1)][:1]) if wave.link else [""]
    link = next((link for link in split_links(fold(linked))[1] if hash_link(link) == wave.link), None)
    is_private = wave.posts.kind[typical] == MESSAGE and not len(wave.copies)
    times = wave.posts.at[wave.posts.at > 0].tolist()
    return Wave(
        id=wave.id,
        size=len(wave.members),
        members=world.users.names(wave.members[: limits.PAGE_RESULTS]),
        sample=(link or "") if is_private else text,
        link=link,
        posts=len(wave.posts),
        first_at=format_time(times[0]) if times else None,
        last_at=format_time(times[-1]) if times else None,
    )


async def decide_wave(
    runtime: Runtime, id_: str, verdict: str, size: int, note: str, moderator: str, caller: Caller
) -> int:
    """Decide every member, and store the wave's fingerprints, all or nothing. Returns the number of members."""
    state, now = runtime.state, time.time()
    wave = await runtime.compute(find_wave, state.world, await spam_model(runtime, state), id_, now)
    if len(wave.members) != size:
        raise Conflict(f"size: the wave has {len(wave.members):,} members, not {size:,}. Look at it again.")
    signed = {"moderator": moderator or caller.name, "note": note}
    on_member = signed | {"verdict": "ok" if verdict == "ok" else "spam"}
    members = [on_member | {"user": name} for name in state.world.users.names(wave.members)]
    record = signed | {"id": wave.id, "verdict": verdict, "fingerprints": wave.fingerprints, "at": now}

    def require_undecided(write: Write) -> None:
        if any_decided(write.db, wave.members):
            raise Conflict("size: a member of the wave has just been decided. Look at it again.")

    batches = [*batches_of(DECISIONS, members, now), *batches_of(WAVE_DECISIONS, [record], now)]
    await runtime.save(batches, caller, require_undecided)
    return size
