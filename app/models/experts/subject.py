"""Which earlier answers are on a new question's subject: TF-IDF retrieval (Salton & Buckley, 1988) over their texts."""

import numpy as np

from app.data.sets import distinct
from app.models.base import NOTHING, Scored
from app.models.blend.sparse import Sparse
from app.models.experts.rankings import row
from app.models.experts.signals import MAX_POSTINGS, QUESTION_WORDS
from app.models.text.tfidf import Vocabulary

TOPIC_WORDS_WEIGHT = 0.5
"""Of the cosine to the topics' names, beside that to the text. People who write about IPAs need not use the label."""
UNREAD_SIMILARITY = 0.2
"""The least similarity of an answer under the same topics, which stands in where its text is not indexed."""
KNOWN_FROM = 0.25
"""The cosine from which the closest answer shows that the site knows a subject. A stray word or two in common, as
between bicycle chains and chains of shops, stay under it."""
DISCUSSED_FROM = 0.05
"""The cosine to the topics' names from which an answer discusses them. One mention in a long answer stays under it."""
NEAR_BEST = 0.3
"""An answer that neither has nor discusses a topic is on the subject from this share of the best one's similarity."""


def text_similarities(vocabulary: Vocabulary, by_word: Sparse, text: str) -> Scored:
    """The text's cosine to each answer. Words that no answer has count towards its length, as the rarest."""
    counts = vocabulary.count([text])
    weights = counts.data * vocabulary.idf[counts.indices]
    unknown = len(vocabulary.unknown(text)) * (vocabulary.idf.max(initial=0) + np.log(2)) ** 2  # the IDF of 0 texts
    query = Sparse.build(counts.indptr, counts.indices, weights / np.sqrt(weights @ weights + unknown))
    return row(query.top(QUESTION_WORDS).times(by_word, reading=MAX_POSTINGS), 0)


def on_subject(by_topic: Scored, by_topic_words: Scored, by_text: Scored, *, labelled: bool) -> Scored:
    """The answers on the subject and their similarities, closest first; none if the site does not know the subject.

    The arguments are the answers' cosines to the question's topics, to their names, and to its text.
    `labelled` says that the app gave the topics. Those that were only found in the text may be there by chance.
    """
    answers = distinct(by_topic.ids, by_topic_words.ids, by_text.ids)
    topic, topic_words, text = (
        np.bincount(answers.searchsorted(ids), cosines, len(answers))
        for ids, cosines in (by_topic, by_topic_words, by_text)
    )
    needed = KNOWN_FROM if not topic.any() else 0 if labelled else KNOWN_FROM / 2
    if not len(answers) or max(text.max(), topic_words.max() * labelled) < needed:
        return NOTHING
    similarity = np.maximum(text + TOPIC_WORDS_WEIGHT * topic_words, UNREAD_SIMILARITY * topic)
    kept = np.flatnonzero((topic > 0) | (topic_words >= DISCUSSED_FROM) | (similarity >= NEAR_BEST * similarity.max()))
    kept = kept[np.argsort(-similarity[kept], kind="stable")]
    return Scored(answers[kept], similarity[kept])
