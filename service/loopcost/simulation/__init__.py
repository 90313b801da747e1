"""Turn a scenario into the calls that it would make."""
