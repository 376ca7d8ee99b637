"""What the sessions of a study learn from each other, and reports on them."""
