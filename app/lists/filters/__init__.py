"""The filter language: from text to a condition, and from a condition to a mask over typed columns."""
