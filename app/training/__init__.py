"""The worker: it fits the models, measures them and publishes a generation."""
