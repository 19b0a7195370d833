"""Answers from memory: the live state, the rules and the lists. Nothing here knows HTTP."""
