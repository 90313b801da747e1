"""Keep versions of the price table, and serve the current one."""
