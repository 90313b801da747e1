"""Write answers as terminal text, CSV and HTML."""

from pathlib import Path

# The files of words, by language code. The calculator and the table that the server renders both read them.
LOCALE_FILES = {path.stem: path for path in sorted(Path(__file__).with_name("locales").glob("*.json"))}
