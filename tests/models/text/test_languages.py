import pytest

from app.models.text.languages import corpus_languages, detect_language
from app.models.text.tfidf import Vocabulary

CORPORA = {
    "en": ("The murders that were committed with a knife", "Knife murder", "The taxes that were paid with a form"),
    "de": (
        "Der Kommissar und die Morde, die in der Nacht geschehen sind",
        "Mord, lange Nächte",
        "Der Ratgeber und die Steuern, die in der Praxis fällig sind",
    ),
    "fr": ("Les meurtres qui sont commis dans la nuit", "Un meurtre", "Les impôts qui sont payés dans la banque"),
    "ru": ("Это было убийство, и оно было ночью", "Ночные убийства", "Это было про налоги, и оно было скучно"),
    "ja": ("東京の殺人事件です", "京都で起きた殺人事件", "税金の入門書です"),
}


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Suppen aus aller Welt", "de"),
        ("Nobody likes this", "en"),
        ("猫が好きです", "ja"),
        ("terrible", None),
        ("", None),
    ],
)
def test_a_language_is_named_only_with_confidence(text, language):
    assert detect_language(text) == language


def test_a_corpus_of_names_and_codes_is_read_as_english():
    assert corpus_languages(["Toy Story (1995)", "Heat (1995)", "XL-200", ""]) == ("en",)


@pytest.mark.parametrize("mixed", [False, True])
@pytest.mark.parametrize("language", CORPORA)
def test_inflections_match_and_function_words_do_not(language, mixed):
    others = [text for name, texts in CORPORA.items() if mixed and name != language for text in texts[::2]]
    story, related, unrelated = CORPORA[language]
    vocabulary, _ = Vocabulary.fit([story, unrelated, *others])

    vectors = vocabulary.transform([story, related, unrelated]).toarray()

    assert vectors[0] @ vectors[1] > 0.2
    assert vectors[0] @ vectors[2] == 0


def test_a_stem_is_shown_in_its_commonest_spelling():
    vocabulary, counts = Vocabulary.fit(["recipe", "recipes", "the recipes"])

    assert (vocabulary.words([0]), counts.toarray().tolist()) == (["recipes"], [[1], [1], [1]])
