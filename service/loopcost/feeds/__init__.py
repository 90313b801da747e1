"""Read public price lists into the price table, and hold back what looks broken."""
