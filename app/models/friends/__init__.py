"""People whom a user may want to befriend, follow or trust."""
