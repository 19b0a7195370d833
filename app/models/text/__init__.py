"""Words as vectors, and what is computed from them."""
