"""Coverage metrics, estimators and comparisons. NumPy and SciPy only, with no I/O."""
