import pytest

from app.models.experts.registry import MODELS

WINS = {f"java-{k}": count for k, count in enumerate((1, 1, 1, 1, 2, 2, 2, 3, 3, 4, 40, 50, 60))}
BARRED = ["asker", "blocked", "blocking", "shy", "spammer", "erased", "excluded"]


def answer(kith, topic, wins):
    won = [(author, f"{author}/{k}", k) for author, count in wins.items() for k in range(count)]
    kith.write("questions", *({"id": q, "author": f"{topic}-asker-{k % 3}", "topics": [topic]} for _, q, k in won))
    kith.write("answers", *({"id": q, "question": q, "author": author, "accepted": True} for author, q, _ in won))


@pytest.fixture(scope="module")
def forum(new_kith):
    with new_kith() as kith:
        answer(kith, "java", WINS)
        answer(kith, "php", dict.fromkeys([*BARRED, "helper"], 2))
        kith.refresh()
        yield kith


def test_there_are_no_experts_before_the_first_refresh(kith):
    assert kith.ids("experts") == kith.call("POST", "experts/match", {"text": "why?"})["results"] == []


@pytest.mark.parametrize("model", MODELS)
def test_a_topic_has_its_own_experts_and_authorities(forum, model):
    ranking = forum.everything("experts", topic="Java", model=model, n=5)
    matched = forum.call("POST", "experts/match", {"topics": ["java"]}, model=model, n=3)["results"]

    assert sorted(expert["id"] for expert in ranking) == sorted(WINS)
    assert [expert["id"] for expert in ranking if expert["authority"]] == ["java-12", "java-11", "java-10"]
    assert [(expert["id"], expert["authority"]) for expert in matched] == [(e["id"], True) for e in ranking[:3]]
    assert forum.ids("experts", topic="cobol", model=model) == []


def match(forum, body, **params):
    return forum.call("POST", "experts/match", body, **params)


@pytest.mark.parametrize("model", MODELS)
def test_a_match_gives_reasons_and_says_when_nobody_knows_the_subject(forum, model):
    known, unknown = (match(forum, {"topics": [topic]}, model=model, explain=True, n=1) for topic in ("java", "bikes"))

    assert [(reply["subject_known"], reply["results"][0]["knows_subject"]) for reply in (known, unknown)] == [
        (True, True),
        (False, False),
    ]
    assert known["results"][0]["reasons"][0]["text"] == "Answered 60 questions on java, 60 accepted"
    assert [reason["code"] for reason in unknown["results"][0]["reasons"]] == ["answers"]


def test_the_load_is_spread_among_those_who_know_the_subject(forum):
    def first(body, **params):
        return match(forum, {"topics": ["java"]} | body, **params)["results"][0]["id"]

    spread = [first({"text": str(k)}, spread=1) for k in range(30)]

    assert (first({}), first({"load": {"java-12": 9, "nobody": 1}})) == ("java-12", "java-11")
    assert first({"load": dict.fromkeys(WINS, 1_000_000)}) == "java-12"
    assert {"java-10", "java-11", "java-12"} <= set(spread) <= set(WINS)
    assert first({"text": "7"}, spread=1) == spread[7]


def test_a_questions_answers_come_best_first_and_at_once(forum):
    answers = {"terse": {"text": "No."}, "full": {"text": "Raise the heap with -Xmx. " * 20, "score": 7}}
    forum.write("answers", *({"id": name, "question": "open"} | answer for name, answer in answers.items()))

    found = forum.everything("experts/answers", question="open", n=1)

    assert [(answer["id"], answer["accepted"]) for answer in found] == [("full", False), ("terse", False)]
    assert 1 > found[0]["score"] > found[1]["score"] > 0
    assert forum.ids("experts/answers", question="unknown") == []


def test_the_rules_hold_at_once_for_every_model(forum):
    assert set(forum.ids("experts", topic="php")) == {*BARRED, "helper"}
    blocks = [("asker", "blocked"), ("blocking", "asker")]
    forum.write("edges", *({"source": source, "target": target, "kind": "block"} for source, target in blocks))
    forum.write("users", {"id": "shy", "discoverable": False})
    forum.write("decisions", {"user": "spammer", "verdict": "spam"})
    forum.call("DELETE", "users/erased")

    for model in MODELS:
        options = {"model": model, "exclude": "excluded", "n": 100}
        matched = forum.call("POST", "experts/match", {"author": "asker", "topics": ["php"]}, **options)["results"]
        assert {expert["id"] for expert in matched} - {"fresh"} == {*WINS, "helper"}
        assert forum.ids("experts", topic="php", user="asker", **options) == ["helper"]


def test_a_new_answer_counts_before_the_next_refresh(forum):
    answer(forum, "rust", {"fresh": 2})

    assert forum.ids("experts", topic="rust") == ["fresh"]


def test_communities_lose_a_member_who_turns_private(forum):
    forum.write("users", {"id": "java-asker-0", "private_ties": True})

    (community,) = forum.everything("experts/communities", topic="java")

    assert sorted(community.pop("askers")) == ["java-asker-1", "java-asker-2"]
    assert community == {"id": "1", "experts": ["java-12", "java-11", "java-10"], "topics": ["java"]}


@pytest.mark.parametrize(
    "body", [{"topic": "java"}, {"topics": "java"}, {"text": "x" * 50_001}, {"load": {"a": -1}}, None]
)
def test_a_bad_question_is_refused(forum, body):
    assert forum.http.post("/v1/experts/match", json=body).status_code == 422
