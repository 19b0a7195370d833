"""Graphs drawn from the records, and the measures of social network analysis on them."""
