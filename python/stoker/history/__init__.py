"""What Spark's event logs say about jobs."""
