"""Sessions and rounds as their events make them, live and on replay alike."""
