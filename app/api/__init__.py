"""HTTP: a router for each subject, which parses, calls and returns."""
