"""The questions that loopcost answers. They take prices and a request, and do no I/O."""
