"""Shorthands for tests of the default spam model."""

import numpy as np

from app.data.fields import NOBODY
from app.models.base import Training
from app.models.spam.auto import fit_auto
from app.models.spam.posts import KINDS
from app.models.spam.verdict import UNKNOWN, VERDICTS
from tests.worlds import NOW, make_world


def fitted(**records):
    world = make_world(**records)
    return world, fit_auto(world, Training())


def verdicts(world, model, prefix=""):
    judged = model.judge(world, np.arange(len(world.users)), NOW).verdict
    names = world.users.names(range(len(world.users)))
    return {name: VERDICTS[code] for name, code in zip(names, judged, strict=True) if name.startswith(prefix)}


def only(verdict, world, model):
    return {name for name, given in verdicts(world, model).items() if given == verdict}


def codes(world, model, user):
    return [reason.code for reason in model.reasons(world, world.users.numbers([user]), NOW)[0]]


def draft_verdict(world, model, text, kind=None):
    opinions = model.judge_draft(world, NOBODY, text, KINDS.index(kind) if kind else -1, NOW)
    return VERDICTS[max((opinion.verdict for opinion in opinions), default=UNKNOWN)]
