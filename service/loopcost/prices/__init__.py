"""The price table: its format, finding a model in it, and pricing calls."""
