import pytest

from app.models.opinions.sentiment import label, polarity

POSITIVE = ["I love it!", "Good. Bad. Nice.", "Nobody hates it", "awesome", "Sooooo good!!", "❤️", "👍🏽", "🔥🔥"]
POSITIVE += ["Not cheap, great sound", "not today :)", "not for me 👍", "Slow to start but a wonderful film"]
NEGATIVE = ["I don’t like it", "Nobody likes this", "No one enjoys it", "terrible", "so bad", "😢", "👎", "😡", "🤮"]
NEGATIVE += ["nothing for left-handers :(", "never again, awful", "Terrible service!", "table " * 5_000 + "horrible"]
FOREIGN = ["Die Lieferung war schnell", "Das Hotel war ok", "Ich bin im Bad", "No hay problema", "Très bon pain"]
FOREIGN += ["Dat is een prima boek, die wil ik", "Bardzo dobry, super jakość", "Это супер ok", "很好"]


@pytest.mark.parametrize(("texts", "expected"), [(POSITIVE, "positive"), (NEGATIVE, "negative")])
def test_negation_ends_with_its_clause_and_emoji_are_read(texts, expected):
    assert [text for text in texts if label(polarity(text)) != expected] == []


def test_other_languages_are_not_recognised():
    assert [text for text in FOREIGN if polarity(text) is not None] == []


def test_no_known_word_is_not_the_same_as_mixed_feelings():
    assert polarity("") is polarity("It is a table.") is None
    assert polarity("It is good. It is not good. It is a table.") == pytest.approx(0, abs=0.05)
