"""Every figure, defined once for the dashboard, reports, experiments and the notebook."""
