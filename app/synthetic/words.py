"""The generated world's vocabulary. People are named after animals, so that nobody takes them for real."""


def _split(text: str) -> list[str]:
    return [part.strip() for part in text.split(",")]


ADJECTIVES = _split(
    "Amber, Brisk, Calm, Dapper, Eager, Fuzzy, Gentle, Hazel, Indigo, Jolly, Keen, Lively, Mellow, Nimble, Olive, "
    "Plucky, Quiet, Rusty, Sunny, Tidy, Umber, Velvet, Witty, Young, Zesty, Bold, Clever, Dusky, Frosty, Golden, "
    "Humble, Ivory, Jaunty, Lucky, Misty, Noble, Polar, Rosy, Silver, Tawny"
)
ANIMALS = _split(
    "Otter, Heron, Badger, Lynx, Puffin, Marten, Gecko, Ibex, Finch, Walrus, Tapir, Quokka, Raven, Stoat, Newt, "
    "Osprey, Panda, Lemur, Koala, Jackal, Hare, Gannet, Ferret, Egret, Dingo, Crane, Bison, Alpaca, Wombat, Vole, "
    "Toucan, Seal, Plover, Okapi, Moose, Llama, Kestrel, Iguana, Gopher, Falcon, Beaver"
)
TOWNS = _split(
    "Alderwick, Bramblemere, Cinderby, Dovehollow, Elmsward, Fernlow, Gullhaven, Hazelmoor, Ivyreach, Juniper Bay, "
    "Kettlewharf, Larkmead, Mossgate, Nettlecombe, Owlbridge, Pebbleford, Quillstead"
)
TOPICS = {
    "jazz": _split("bebop, saxophone solos, swing, piano trios, vinyl records, big bands"),
    "hiking": _split("mountain trails, tents, walking boots, ridge routes, trail maps, winter camping"),
    "baking": _split("sourdough, pastry, rye bread, layer cakes, bread ovens, biscuits"),
    "astronomy": _split("telescopes, comets, star charts, nebulae, eclipses, planets"),
    "gardening": _split("roses, compost, tomatoes, seedlings, orchards, herb beds"),
    "chess": _split("openings, endgames, gambits, chess puzzles, pawn structures, blitz games"),
    "photography": _split("portraits, lenses, film cameras, darkrooms, street photos, tripods"),
    "cycling": _split("road bikes, gravel rides, hill climbs, wheels, bike touring, gears"),
    "poetry": _split("sonnets, haiku, free verse, ballads, rhyme, poetry readings"),
    "woodwork": _split("dovetails, chisels, oak tables, wood turning, hand planes, varnish"),
    "sailing": _split("dinghies, knots, tides, regattas, sails, harbours"),
    "robotics": _split("servo motors, sensors, robot arms, soldering, drones, circuit boards"),
}
SUBJECTS_PER_TOPIC = 6

# In a template, {subject} is one of a topic's subjects, and {Subject} is the same with capitals.
TITLES = _split(
    "A Field Guide to {Subject}, {Subject} for Beginners, The Little Book of {Subject}, {Subject} After Dark, "
    "A Year of {Subject}, The Secret Life of {Subject}, Notes on {Subject}, Mastering {Subject}, "
    "{Subject} on a Shoestring, Weekends with {Subject}"
)
DESCRIPTIONS = [
    "An introduction to {subject} for anyone curious about {topic}.",
    "Stories and practical advice on {subject}, from a life in {topic}.",
    "A close look at {subject}, for readers who already know some {topic}.",
]
BIOS = ["Mostly here for {topic} and {subject}.", "Ask me about {subject}.", "Weekends are for {topic}."]
POSTS = _split("My week with {subject}, A thought on {subject}, Trying {subject} again, What {subject} taught me")
CLUBS = _split("{Subject} Club, {Subject} Society, {Subject} Circle")
CLUB_DESCRIPTIONS = [
    "We meet every week for {topic}, and above all for {subject}.",
    "Talks, outings and friendly advice on {subject}. Newcomers to {topic} are welcome.",
]
PRAISE = [
    "Wonderful on {subject}. I loved it.",
    "The best thing on {subject} that I have read.",
    "Clear, helpful and fun, especially about {subject}.",
    "Great advice on {subject}, thank you!",
    "Beautiful pictures of {subject}. Highly recommended.",
]
REMARKS = [
    "The second part is about {subject}.",
    "I read this last week, for the section on {subject}.",
    "Is there a later one on {subject}?",
    "It covers {subject} and some general {topic}.",
]
COMPLAINTS = [
    "Boring, and wrong about {subject}.",
    "A disappointing and confusing take on {subject}.",
    "Terrible advice on {subject}. A waste of time.",
    "I hated the part on {subject}.",
]
QUESTIONS = [
    "How do I get started with {subject}?",
    "What is the most common mistake with {subject}?",
    "I am new to {topic}. How much should I spend on {subject}?",
    "Where can I learn more about {subject}?",
]
ANSWERS = [
    "With {subject}, start small and keep notes on what you change.",
    "Ask at a local {topic} club: somebody there will know {subject} well.",
    "Most trouble with {subject} comes from hurrying. Give it a month.",
    "Borrow before you buy. That goes for {subject} as for all of {topic}.",
]
MESSAGES = [
    "Are you coming to the {topic} evening?",
    "I found that article on {subject} that you asked for.",
    "Do you have time to talk about {subject} this week?",
    "Could I borrow your book on {subject}?",
]
REPLIES = ["Yes, gladly. See you there!", "Thanks! More on {subject} soon.", "Not this week, sorry. Next one?"]
ADVERTS = [
    "WIN a FREE phone today!!! Claim your prize at http://prizes.example/win",
    "Earn $5000 a week from home, no experience needed: http://cash.example/now",
    "Cheap followers and likes, 90% off, click http://boost.example/buy",
    "Check out my channel and subscribe for a free gift card http://gifts.example",
]
