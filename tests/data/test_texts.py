from hypothesis import given, settings
from hypothesis import strategies as st

from app.data.fields import NOBODY
from app.data.texts import Lookup, Texts


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.text()), st.lists(st.text(), min_size=1), st.data())
def test_texts_come_back_as_they_went_in(packed, later, data):
    everything = packed + later
    places = data.draw(st.lists(st.integers(0, len(everything) - 1)))

    assert Texts.pack(packed).take(range(len(packed))) == packed
    assert Texts.pack(packed).take(places, later) == [everything[place] for place in places]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.text(), unique=True), st.text())
def test_a_lookup_finds_what_is_there_and_nothing_else(names, other):
    texts = Texts.pack(names)
    lookup = Lookup.build(texts)

    assert [lookup.find(name, texts) for name in names] == list(range(len(names)))
    assert (lookup.find(other, texts) == NOBODY) == (other not in names)
