"""Spam verdicts: from who answers whom, from moderators' decisions, and from what an account is doing right now."""
