"""The mechanism behind every `auto` list: candidates by vote, signals, a learned blend, and its hold-out."""
