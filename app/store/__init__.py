"""Postgres, the only truth. No other package knows SQL."""
