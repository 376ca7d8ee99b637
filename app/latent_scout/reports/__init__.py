"""Reports, comparisons and exports. They only read, and hold up no write."""
