"""Sampling methods compared on a generator, through the client."""
