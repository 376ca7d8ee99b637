"""Open, draw and label. One session is the B = 1 case of many."""
