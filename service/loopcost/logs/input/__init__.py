"""From paths and bytes to records: files, archives and framing."""
