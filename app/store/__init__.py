"""Postgres, the source of truth. No other package knows SQL."""
