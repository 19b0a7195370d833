"""After any writes, deletes, refreshes and restarts, each list holds exactly what the rules allow."""

import itertools
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from app.data.kinds import EDGE_KINDS
from benchmarks.service import serve
from tests.reliability.plain_model import KEYS, NAMES, PlainModel
from tests.service import in_process

USERS = ("ana", "ben", "cy")
USER, ITEM, CLUB = (st.sampled_from(names) for names in (USERS, ("a", "b", "c", "d"), ("x", "y")))
AT, FLAG = st.sampled_from([None, 100, 200]), st.booleans()
SHAPES = {
    "users": ({"id": USER}, {"discoverable": FLAG, "private_ties": FLAG}),
    "items": ({"id": ITEM}, {"hidden": FLAG, "listed": FLAG, "author": USER | st.none()}),
    "communities": ({"id": CLUB}, {"hidden": FLAG}),
    "ratings": ({"user": USER, "item": ITEM, "value": st.integers(1, 5), "at": AT}, {}),
    "events": ({"user": USER, "item": ITEM, "kind": st.sampled_from(["play", "impression"]), "at": AT}, {}),
    "tags": ({"user": USER, "item": ITEM, "tag": st.sampled_from(["good", "play"]), "at": AT}, {}),
    "edges": ({"source": USER, "target": USER, "kind": st.sampled_from(EDGE_KINDS), "at": AT}, {}),
    "memberships": ({"user": USER, "community": CLUB, "at": AT}, {}),
    "decisions": ({"user": USER, "verdict": st.sampled_from(["spam", "ok"]), "at": AT}, {}),
}
BATCHES = st.one_of(
    st.tuples(st.just(kind), st.lists(st.fixed_dictionaries(given, optional=optional), min_size=1, max_size=4))
    for kind, (given, optional) in SHAPES.items()
)


class Deployment:
    """One service for all runs. Each run uses ids of its own."""

    def __init__(self, start):
        self.start, self.stack, self.runs = start, ExitStack(), itertools.count()

    def restart(self):
        self.stack.close()
        self.service = self.stack.enter_context(self.start())
        self.service.http.headers["Connection"] = "close"  # Each request may then reach another process.


class LiveState(RuleBasedStateMachine):
    def __init__(self, deployment):
        super().__init__()
        self.deployment, self.model, self.prefix = deployment, PlainModel(), f"{next(deployment.runs)}-"
        self.steps_since_slow_one = 0

    def own(self, record):
        return {k: self.prefix + v if v and (k in NAMES or k == "id") else v for k, v in record.items()}

    @rule(batch=BATCHES)
    def write(self, batch):
        kind, records = batch[0], [self.own(record) for record in batch[1]]
        assert self.deployment.service.write(kind, *records) == self.model.write_all(kind, records)

    @rule(data=st.data())
    def delete(self, data):
        stored = [(kind, record) for kind, records in self.model.records.items() for record in records.values()]
        if stored:
            kind, record = stored[data.draw(st.integers(0, len(stored) - 1))]
            key = {name: record[name] for name in KEYS.get(kind, ["id"])}
            assert self.deployment.service.call("POST", f"{kind}/delete", [key])["deleted"] == self.model.delete(
                kind, key
            )

    @precondition(lambda self: self.steps_since_slow_one > 8)
    @rule(restart=FLAG)
    def refresh_or_restart(self, restart):
        (self.deployment.restart if restart else self.deployment.service.refresh)()
        self.steps_since_slow_one = 0

    @invariant()
    def lists_hold_what_the_rules_allow(self):
        self.steps_since_slow_one += 1
        for user, task in itertools.product(USERS, ("items", "friends", "communities")):
            shown = self.deployment.service.ids(f"recommendations/{task}", user=self.prefix + user, n=1000)
            allowed = getattr(self.model, f"{task}_for")(self.prefix + user)
            assert sorted(name for name in shown if name.startswith(self.prefix)) == sorted(allowed)

    def teardown(self):
        for user in USERS:
            stored = self.deployment.service.everything("ratings", user=self.prefix + user)
            expected = {
                key: r["value"] for key, r in self.model.records["ratings"].items() if key[0] == self.prefix + user
            }
            assert {(r["user"], r["item"]): r["value"] for r in stored} == expected


def check(start, runs, steps):
    deployment = Deployment(start)
    options = settings(
        max_examples=runs,
        stateful_step_count=steps,
        derandomize=True,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    with deployment.stack:
        deployment.restart()
        run_state_machine_as_test(lambda: LiveState(deployment), settings=options)


@pytest.mark.parametrize("runs", [10, pytest.param(100, marks=pytest.mark.long)])
def test_in_one_process(database, folder, runs):
    check(lambda: in_process(database, folder), runs, 40)


@pytest.mark.parametrize("runs", [2, pytest.param(12, marks=pytest.mark.long)])
def test_in_two_processes(database, folder, runs):
    check(lambda: serve("--processes", "2", data_dir=folder, database_url=database.url), runs, 25)
