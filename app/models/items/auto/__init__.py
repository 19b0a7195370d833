"""The default recommender of items and communities: several signals, ranked by a learned blend."""
