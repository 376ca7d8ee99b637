"""Open, draw and label, with no HTTP. Start at `core.py`."""
