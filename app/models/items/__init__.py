"""Item recommendations."""
