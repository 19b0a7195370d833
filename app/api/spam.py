"""Spam verdicts, the review queue, and checks of texts before they are posted."""

import time
from typing import Annotated, Any, Literal

from fastapi import Path, Query
from pydantic import BaseModel, Field

from app.api.cursors import Cursors
from app.api.routing import RuntimeDep, scoped_router
from app.api.schemas import Id, Name, Paging, Reason, Strict, Text, example, model_names
from app.models.spam.beta import BINS, BetaMixture
from app.models.spam.posts import KINDS
from app.models.spam.registry import MODELS
from app.serving import verdicts
from app.serving.text_check import check_text
from app.serving.verdicts import Selection, review_queue, spam_model, verdict_on

router = scoped_router("moderate", "Spam")
check_router = scoped_router(["write", "moderate"], "Spam")

SpamModel: Any = model_names("SpamModel", MODELS)
VerdictName = Literal["spam", "suspect", "ok", "unknown"]
TextVerdictName = Literal["spam", "abuse", "suspect", "ok", "unknown"]
TextKind: Any = model_names("TextKind", KINDS)
VERDICT_HELP = "`spam`, `abuse`: safe to act on. `suspect`: worth a moderator's look. `unknown`: too little evidence."
PENDING = "Undecided, or it has been reported, has appealed or has broken a rule since the decision."
SPAMMER = {
    "user": "deals4u",
    "verdict": "spam",
    "probability": 0.9993,
    "reciprocity": 0.0238,
    "reasons": [{"code": "replies", "text": "wrote to 84 people; 2 replied", "ids": []}],
    "reports": 0,
    "pending": True,
    "decision": None,
    "appeal": None,
    "wave": None,
}


class VerdictQuery(Strict):
    model: SpamModel = SpamModel.auto


class QueueQuery(VerdictQuery, Paging):
    verdict: list[VerdictName] = Field([], description="Any of these. Left out: the flagged, reported and appealing.")
    pending: bool | None = Field(None, description=f"true: {PENDING.lower()} false: the rest.")
    appealed: bool | None = Field(None, description="true: with an open appeal. false: the rest.")


class CheckQuery(Strict):
    model: Literal["auto"] = Field("auto", description="`beta_mixture` does not read texts.")


class Verdict(BaseModel):
    model_config = example(SPAMMER)
    user: str
    verdict: VerdictName = Field(description=VERDICT_HELP)
    probability: float = Field(description="Of spam. It orders the queue; act on `verdict`.")
    reciprocity: float | None = Field(
        description="The share of their recipients who wrote to them. null: sent nothing."
    )
    reasons: list[Reason]
    reports: int = Field(description="Reports that no moderator has decided on yet.")
    pending: bool = Field(description=PENDING)
    decision: verdicts.Decision | None = Field(description="The moderator's decision, while it stands.")
    appeal: verdicts.Appeal | None = Field(description="An appeal that no decision has followed.")
    wave: str | None = Field(description="The id of the open wave that it is a member of.")


class Queue(BaseModel):
    model_config = example({"results": [SPAMMER], "next": None, "model": "auto", "generation": 7})
    results: list[Verdict]
    next: str | None
    model: str
    generation: int


class Draft(Strict):
    model_config = example({"author": "deals4u", "text": "Cheap watches, only today"})
    author: Id | None = Field(None, description="Left out, the text is judged alone.")
    text: Text
    kind: TextKind | None = Field(None, description="Where decisions do not cover it, wording is `suspect` at most.")


class TextVerdict(BaseModel):
    model_config = example(
        {
            "verdict": "suspect",
            "probability": 0.64,
            "reasons": [{"code": "repeats", "text": "the author would have posted this text 12 times", "ids": []}],
        }
    )
    verdict: TextVerdictName = Field(description=VERDICT_HELP)
    probability: float
    reasons: list[Reason]


class Component(BaseModel):
    share: float
    alpha: float
    beta: float
    mean: float
    spam: bool = Field(description="Whether its members are taken for spammers.")


class Criterion(BaseModel):
    components: int
    icl_bic: float = Field(description="The lowest wins.")


class Bin(BaseModel):
    low: float
    high: float
    count: int


class MixtureReport(BaseModel):
    model_config = example(
        {
            "senders": 12,
            "components": [
                {"share": 0.5, "alpha": 4.13, "beta": 66.68, "mean": 0.058, "spam": True},
                {"share": 0.5, "alpha": 13.8, "beta": 2.91, "mean": 0.826, "spam": False},
            ],
            "icl_bic": [{"components": 1, "icl_bic": 0.97}, {"components": 2, "icl_bic": -10.53}],
            "histogram": [{"low": 0.0, "high": 0.05, "count": 2}],
            "generation": 7,
        }
    )
    senders: int
    components: list[Component] = Field(description="Of the best mixture, lowest mean first.")
    icl_bic: list[Criterion] = Field(description="For each number of components that could be fitted.")
    histogram: list[Bin] = Field(description="Senders by reciprocity.")
    generation: int


@router.get("/spam/verdicts")
async def list_verdicts(query: Annotated[QueueQuery, Query()], runtime: RuntimeDep) -> Queue:
    """The review queue, most likely spam first. Paging repeats and skips nobody, whatever is decided meanwhile.

    Past 1,000 results it goes on in a fixed order.
    """
    state, name = runtime.state, query.model.value
    cursors = Cursors(runtime.secret, "verdicts", name, sorted(set(query.verdict)), query.pending, query.appealed)
    wanted, cursor = Selection(query.verdict, query.pending, query.appealed), cursors.open_state(query.cursor)
    model = await spam_model(runtime, state, name)
    page, further = await runtime.compute(review_queue, state.world, model, time.time(), wanted, query.n, cursor)
    results = [Verdict(**fields_of(verdict)) for verdict in page]
    return Queue(results=results, next=further and cursors.seal_state(further), model=name, generation=state.generation)


@router.get("/spam/verdicts/{user:path}")
async def get_verdict(
    user: Annotated[Name, Path()], query: Annotated[VerdictQuery, Query()], runtime: RuntimeDep
) -> Verdict:
    """The verdict on one account, with its reasons. An account that Kith does not hold is `unknown`."""
    state = runtime.state
    model = await spam_model(runtime, state, query.model.value)
    return Verdict(**fields_of(await runtime.compute(verdict_on, state.world, model, user, time.time())))


@check_router.post("/spam/check")
async def check_spam(body: Draft, query: Annotated[CheckQuery, Query()], runtime: RuntimeDep) -> TextVerdict:
    """Judge a text before it is posted: by the blocklist, its wording, repetition and its author. Nothing is stored."""
    state = runtime.state
    model = await spam_model(runtime, state, query.model)
    verdict = await runtime.compute(check_text, state.world, model, body.author, body.text, body.kind, time.time())
    return TextVerdict(**fields_of(verdict))


@router.get("/spam/mixture")
async def get_mixture(runtime: RuntimeDep) -> MixtureReport:
    """How `beta_mixture` divided the senders at the last refresh."""
    state = runtime.state
    model: BetaMixture = await spam_model(runtime, state, "beta_mixture")
    return MixtureReport(
        senders=int(model.histogram.sum()),
        components=_components(model),
        icl_bic=[Criterion(components=len(each.shares), icl_bic=each.icl_bic) for each in model.mixtures],
        histogram=[Bin(low=k / BINS, high=(k + 1) / BINS, count=count) for k, count in enumerate(model.histogram)],
        generation=state.generation,
    )


def _components(model: BetaMixture) -> list[Component]:
    if (best := model.best) is None:
        return []
    return [
        Component(share=best.shares[k], alpha=alpha, beta=beta, mean=best.means[k], spam=model.accuses and k == 0)
        for k, (alpha, beta) in enumerate(best.parameters)
    ]


def fields_of(verdict: Any) -> dict[str, Any]:
    """Of any of serving's dataclasses that has `reasons`."""
    return vars(verdict) | {"reasons": [reason._asdict() for reason in verdict.reasons]}
