"""JSON logs and CloudWatch embedded metrics."""
