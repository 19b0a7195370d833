import pickle
import random

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.models.base import Training
from app.models.experts import rankings
from app.models.experts.communities import find_communities
from app.models.experts.evaluation import evaluate
from app.models.experts.rankings import Match, Question
from app.models.experts.registry import MODELS
from tests.worlds import NOW, make_world, write

WINS = (1, 1, 1, 1, 2, 2, 2, 3, 3, 4, 40, 50, 60)
WORDS = {"java": "maven heap", "php": "composer laravel", "go": "goroutine channel"}
every_model = pytest.mark.parametrize("name", MODELS)


def records(wins, first=0):
    """Questions and accepted answers, a minute apart, from (asker, answerer, topic)."""
    questions, answers = [], []
    for k, (asker, author, topic) in enumerate(wins, first):
        text = WORDS.get(topic, "")
        questions.append({"id": f"q{k}", "author": asker, "topics": [topic], "text": text, "at": 60 * k})
        answers.append({"id": f"a{k}", "question": f"q{k}", "author": author, "accepted": True, "at": 60 * k + 1})
    return {"questions": questions, "answers": answers}


def fit(name, wins, **more):
    world = make_world(**records(wins), **more)
    return world, MODELS[name].fit(world, Training())


def named(world, found):
    best = (found.ranking() if isinstance(found, Match) else found).best(1_000)
    return dict(zip(world.users.names(best.ids), best.scores.tolist(), strict=True))


def specialists(count):
    topics = random.Random(0).choices(list(WORDS), k=count)
    return [(f"asker-{k}", f"{topic}-guru", topic) for k, topic in enumerate(topics)]


def skewed(topic):
    return [(f"{topic}-asker-{n % 7}", f"{topic}-{k}", topic) for k, count in enumerate(WINS) for n in range(count)]


def test_best_answers_are_not_swayed_by_one_busy_asker():
    world, model = fit(
        "best_answers", [(f"n{k}", "n1", "x") for k in range(2, 8)] + [("n8", f"m{k}", "x") for k in range(7)]
    )

    assert list(named(world, model.rank(world, "x")).values()) == pytest.approx([0.914991] + [0.152499] * 7, abs=1e-6)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.lists(st.tuples(*map(st.sampled_from, ("abcde", "abcde", "xy"))), max_size=15))
def test_each_topic_is_ranked_as_if_its_graph_stood_alone(wins):
    world, by_pagerank = fit("pagerank", wins)
    by_hits = MODELS["hits"].fit(world, Training())
    for topic in ("x", "y", None):
        own = [(asker, author, "z") for asker, author, about in wins if asker != author and topic in (about, None)]
        graph, (alone, hits_alone) = nx.MultiDiGraph([win[:2] for win in own]), fit("hits", own)
        ranks = {
            user: rank for user, rank in nx.pagerank(graph, tol=1e-10, max_iter=500).items() if graph.in_degree(user)
        }

        assert named(world, by_pagerank.rank(world, topic)) == pytest.approx(ranks, abs=1e-6)
        assert named(world, by_hits.rank(world, topic)) == pytest.approx(
            named(alone, hits_alone.rank(alone, "z")), abs=1e-6
        )


@every_model
@pytest.mark.parametrize("fitted_topics", [1, 200])
def test_authorities_are_named_within_a_topic(name, fitted_topics, monkeypatch):
    monkeypatch.setattr(rankings, "FITTED_TOPICS", fitted_topics)
    world, model = fit(name, skewed("java") + [("ana", "php-0", "php")] * 90)
    users = world.users.rows.n

    def authorities(*topics):
        return world.users.names(users[model.are_authorities(users, Question(topics=topics))])

    assert authorities("JAVA") == ["java-10", "java-11", "java-12"]
    assert authorities() == ["java-10", "java-11", "java-12", "php-0"]
    assert authorities("php") == authorities("cobol") == []


@every_model
def test_oneself_and_spammers_earn_and_give_nothing(name):
    wins = [("ana", "ben", "x"), ("vain", "vain", "x"), ("spammer", "crony", "x"), ("ana", "spammer", "x")]
    world, model = fit(name, wins, decisions=[{"user": "spammer", "verdict": "spam"}])

    assert list(named(world, model.rank(world, None))) == ["ben"]
    assert list(named(world, model.match(world, Question(topics=("x",))))) == ["ben"]


@every_model
def test_answers_to_deleted_and_unknown_questions_still_count(name):
    answers = [{"id": "1", "question": "gone", "author": "ana"}, {"id": "2", "author": "ben"}, {"id": "3"}]
    world = make_world(answers=[answer | {"accepted": True} for answer in answers])

    assert set(named(world, MODELS[name].fit(world, Training()).rank(world, None))) == {"ana", "ben"}


@every_model
def test_with_no_answers_there_are_no_experts(name):
    world, model = fit(name, [])

    assert named(world, model.rank(world, "x")) == named(world, model.match(world, Question(-1, ("x",), "why"))) == {}


@every_model
@pytest.mark.parametrize("count", [20, 200])
def test_a_question_goes_to_the_specialist_and_then_to_the_rest(name, count):
    world, model = fit(name, specialists(count))

    for topic in WORDS:
        for question in (Question(topics=(topic, "unheard-of")), Question(text=f"Help with {topic.upper()}!")):
            first, *rest = named(world, model.match(world, question))
            assert (first, len(rest)) == (f"{topic}-guru", 2)


def test_auto_matches_by_the_words_of_earlier_questions():
    world, model = fit("auto", specialists(200))

    for topic, text in WORDS.items():
        assert next(iter(named(world, model.match(world, Question(text=text))))) == f"{topic}-guru"


@every_model
def test_those_who_know_the_subject_come_before_a_busier_generalist(name):
    world, model = fit(name, [("ana", "gopher", "go")] + [(f"asker-{k}", "busy", "java") for k in range(150)])

    match = model.match(world, Question(topics=("go",)))

    assert (world.users.names(match.specialists.ids), list(named(world, match))) == (["gopher"], ["gopher", "busy"])


@pytest.mark.parametrize("topics", [(), ("bicycles",)])
def test_a_stray_word_does_not_make_a_subject_known(topics):
    world, model = fit("auto", specialists(200))

    match = model.match(world, Question(topics=topics, text="My bicycle lies in a heap since its chain snapped"))

    assert (len(match.specialists.ids), len(match.others.ids)) == (0, 3)


def test_an_answer_that_names_the_topic_counts_without_the_label():
    rows = records(specialists(60))
    rows["answers"][0]["text"] = "Kotlin has this built in. Try Kotlin."
    world = make_world(**rows)

    match = MODELS["auto"].fit(world, Training()).match(world, Question(topics=("kotlin",)))

    assert match.closest == {world.users.number(rows["answers"][0]["author"]): 0}


@every_model
@pytest.mark.parametrize("after_the_fit", [False, True])
@pytest.mark.parametrize(("kind", "post"), [("answer", "a0"), ("question", "q0")])
def test_a_removed_post_counts_for_nothing(name, after_the_fit, kind, post):
    wins, decision = (
        [("ana", "rude", "x"), ("ana", "ben", "x"), ("ana", "rude", "y")],
        {"kind": kind, "post": post, "verdict": "abuse"},
    )
    world, model = fit(name, wins, post_decisions=[] if after_the_fit else [decision])
    write(world, "post_decisions", decision)

    assert list(named(world, model.rank(world, "x"))) == ["ben"]
    assert world.users.names(model.match(world, Question(topics=("x",))).specialists.ids) == ["ben"]
    assert list(named(world, pickle.loads(pickle.dumps(model)).rank(world, "y"))) == ["rude"]


def test_auto_favours_whoever_answers_now():
    wins = [("ana", "veteran", "x")] * 80 + [("ana", "rising", "x")] * 30
    (world, auto), (_, classic) = fit("auto", wins), fit("best_answers", wins)

    assert list(named(world, classic.rank(world, "x"))) == ["veteran", "rising"]
    assert list(named(world, auto.rank(world, "x"))) == ["rising", "veteran"]
    assert list(named(world, auto.match(world, Question(topics=("x",))))) == ["rising", "veteran"]


@pytest.mark.parametrize("count", [0, 20, 200])
def test_auto_knows_a_new_expert_in_a_new_topic_before_the_next_fit(count):
    world, model = fit("auto", specialists(count))
    for kind, rows in records([("ana", "newcomer", "Rust")] * 5, first=count).items():
        for row in rows:
            write(world, kind, row)

    assert list(named(world, model.rank(world, "rust"))) == ["newcomer"]
    assert "newcomer" in named(world, model.rank(world, None))
    assert "newcomer" not in named(world, model.rank(world, "java"))
    assert next(iter(named(world, model.match(world, Question(topics=("rust",)))))) == "newcomer"


def test_auto_lists_someone_who_is_cleared_of_spam_at_once():
    world, model = fit("auto", specialists(20), decisions=[{"user": "go-guru", "verdict": "spam"}])
    assert named(world, model.rank(world, "go")) == {}

    write(world, "decisions", {"user": "go-guru", "verdict": "ok"})

    assert list(named(world, model.rank(world, "go"))) == ["go-guru"]
    assert next(iter(named(world, model.match(world, Question(topics=("go",)))))) == "go-guru"


def test_a_far_future_answer_counts_as_one_written_now():
    def ranking(at):
        rows = records(specialists(60))
        rows["answers"][0]["at"] = at
        world = make_world(**rows)
        return named(world, MODELS["auto"].fit(world, Training()).rank(world, None))

    assert ranking(50 * NOW) == ranking(NOW)


def test_communities_join_askers_with_the_authorities_who_help_them():
    world = make_world(**records(skewed("java") + skewed("php")), users=[{"id": "php-asker-0", "private_ties": True}])

    java, php = find_communities(world, None)

    assert (java.topics, world.users.names(java.experts)) == (["java"], ["java-12", "java-11", "java-10"])
    assert sorted(world.users.names(php.askers)) == [f"php-asker-{k}" for k in range(1, 7)]
    assert [community.topics for community in find_communities(world, "PHP")] == [["php"]]
    assert find_communities(world, "cobol") == find_communities(make_world(), None) == []


def test_evaluation_hides_the_latest_questions():
    rng = random.Random(0)
    wins = [(f"asker-{k}", f"expert-{k // 70}-{rng.randrange(8)}", "x") for k in range(200)]

    scores = {score.model: score for score in evaluate(make_world(**records(wins)), Training())}

    assert list(scores) == list(MODELS)
    assert 10 <= scores["auto"].cases <= 50
    assert scores["auto"].metrics["ndcg"] > scores["best_answers"].metrics["ndcg"] + 0.2
    assert evaluate(make_world(**records(wins[:20])), Training()) == evaluate(make_world(), Training()) == []
