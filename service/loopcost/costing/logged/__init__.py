"""Price calls that have run, as they were or as they might have been."""
