"""Who knows about what, and who should answer a new question."""
