"""Price work that has not run yet."""
