"""The home feed: candidate posts for a reader, and a ranker learned from what readers engaged with."""
