"""What each request does to a `Work`: it checks, and records events. None of them commits."""
