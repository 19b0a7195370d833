import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.models.text.tfidf import Vocabulary, community_documents, item_documents, split_words
from tests.worlds import make_world, write


def test_the_worked_example():
    vocabulary, counts = Vocabulary.fit(["p q", "p", "r s", "s"])
    idf = dict(zip(vocabulary.words(range(4)), vocabulary.idf, strict=True))
    assert (idf["p"], idf["q"]) == pytest.approx((1.510826, 1.916291))
    assert sorted(vocabulary.weigh(counts)[[0]].data) == pytest.approx([0.619130, 0.785288], abs=1e-6)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Ana's <b>JAZZ</b>&nbsp;club: https://a.example/x isn't", ["ana", "jazz", "club"]),
        ("爵士音乐 Ｊａｚｚ 猫", ["jazz", "爵士", "士音", "音乐", "猫"]),
        ("हिन्दी संगीत, Музыка", ["हिन्दी", "संगीत", "музыка"]),
    ],
)
def test_words_are_found_in_any_script(text, words):
    assert split_words(text) == words


def test_stop_words_and_the_rarest_words_are_dropped():
    texts = ["the jazz club", "the jazz band", "the punk band jazz"]
    for options, words in (({"min_texts": 2}, ["jazz", "band"]), ({"max_words": 1, "skip": {"jazz"}}, ["band"])):
        vocabulary, _ = Vocabulary.fit(texts, **options)
        assert vocabulary.words(range(len(vocabulary))) == words


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.text(max_size=20), max_size=5))
def test_a_text_gets_the_same_unit_vector_during_and_after_the_fit(texts):
    vocabulary, counts = Vocabulary.fit(texts)
    vectors = vocabulary.transform(texts).toarray()
    assert np.array_equal(vectors, vocabulary.weigh(counts).toarray())
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(vectors.any(axis=1).astype(float))


def test_documents_are_current_and_leave_out_spammers_tags():
    world = make_world(
        items=[{"id": "a", "title": "Blue Train", "categories": ["jazz", "vinyl"]}],
        communities=[{"id": "c", "name": "Bop", "description": "Records"}],
    )
    write(world, "tags", *({"user": user, "item": "a", "tag": "bop"} for user in "xyz"))
    write(world, "tags", {"user": "s", "item": "a", "tag": "pills"})
    write(world, "decisions", {"user": "s", "verdict": "spam"})
    assert split_words(*item_documents(world, np.arange(1))) == ["blue", "train", "jazz", "vinyl", "bop", "bop"]
    assert community_documents(world, np.arange(1)) == ["Bop Records"]


def test_a_private_tag_describes_an_item_only_once_five_users_gave_it():
    tags = [
        {"user": user, "item": "a", "tag": tag} for tag, users in (("bop", "vwxyz"), ("mine", "v")) for user in users
    ]
    world = make_world(tags=tags, event_kinds=[{"id": "tag", "public": False}])
    assert item_documents(world, np.arange(1)) == ["bop bop"]
