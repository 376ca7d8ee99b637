"""Ordinary FastAPI routes, which turn a request into one call and its result into a reply."""
