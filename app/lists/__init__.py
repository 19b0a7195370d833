"""The list pipeline: candidates, scores, rules, arrangement, page. Serving and evaluation both run it."""
