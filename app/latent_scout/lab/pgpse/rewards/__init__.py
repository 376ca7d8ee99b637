"""What a method adds to the team entropy, or puts in its place."""
