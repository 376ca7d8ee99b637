"""The default store: one SQLite file in WAL mode, synced at every commit."""
