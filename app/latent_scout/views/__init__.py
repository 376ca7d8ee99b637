"""Figures, the dashboard and the report."""
