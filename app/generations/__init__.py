"""What a refresh publishes and the API serves: records, models and ready lists, as files that can be mapped."""
