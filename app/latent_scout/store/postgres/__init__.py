"""The store for replicas: PostgreSQL."""
