"""Records as arrays: what the store reads out, the models learn from and the rules consult."""
