"""A study's latest labels, and the models that learners fit to them."""
