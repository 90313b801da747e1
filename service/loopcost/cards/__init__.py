"""Read a vendor's rate cards into the price table's format."""
