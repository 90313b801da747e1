"""Read price lists and rate cards into the price table's format."""
