"""What people say: the sentiment of texts, and comments grouped by subject."""
