"""Content-based matching: what items say about themselves, as features that every model can compare."""
