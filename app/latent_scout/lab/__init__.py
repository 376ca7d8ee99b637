"""Experiments. Only the command line imports them."""
