"""Read agent logs into the calls that they record."""
