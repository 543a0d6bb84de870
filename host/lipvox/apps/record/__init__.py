"""Recording takes."""
