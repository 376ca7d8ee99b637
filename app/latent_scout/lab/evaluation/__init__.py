"""Sampling methods compared on a generator, through a real server."""
