"""What VADER's lexicon lacks or misreads, on its scale from −4 to 4. These valences are model-labelled."""

_EMOJI_BY_VALENCE = {
    3.0: "❤♥💕💖💗💘💝💞💓💙💚💛💜🧡🖤🤍🤎🩷🫶😍🥰😘😻🤩🥳",
    2.0: "👍👌👏🙌💯🎉🎊🔥💪🏆🥇😀😃😄😁😆😊☺😇😋😎🤗😂🤣😹😺😸",
    1.0: "🙂😉😌😅🙏🤝✌✨⭐🌟✅🚀",
    -1.0: "😕🙁😐😑😒🙄😬😟🥱😴🤦❌🚩",
    -2.0: "👎☹😞😔😢😭😥😓😣😖😩😫😤😨😰😱😿💔💩🗑🤡🤒🤕",
    -3.0: "😡😠🤬👿😾🤮🤢🖕",
}
EMOJI = {emoji: valence for valence, row in _EMOJI_BY_VALENCE.items() for emoji in row}
"""VADER reads an emoji by its name, which makes fire bad and a red heart nothing. Others than these it still does."""

_WORDS_BY_VALENCE = {
    1.8: "affordable flawless reliable speedy sturdy tasty",
    1.0: "durable fast quick",
    -1.0: "expensive late pricey slow",
    -1.8: "bland buggy defective flimsy laggy mediocre overpriced stale tasteless unreliable unusable",
}
WORDS = {word: valence for valence, row in _WORDS_BY_VALENCE.items() for word in row.split()}
"""Words with which reviews judge goods and service. VADER's lexicon was drawn from social media."""
