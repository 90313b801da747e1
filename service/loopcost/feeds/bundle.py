"""Regenerate the table that ships in the package: `make prices`.

The prices come from the installed genai-prices, and the facts from the file in LiteLLM's wheel. The wheel is only
read: importing LiteLLM would fetch from the network.
"""

import sys
import zipfile
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

from loopcost.feeds.facts import with_facts
from loopcost.feeds.genai_package import import_genai_package
from loopcost.feeds.illustrative import new_table
from loopcost.feeds.litellm import read_facts
from loopcost.prices.catalog import BUNDLED_TABLE
from loopcost.prices.table import decode_table, encode_table


def main(wheel: Path) -> None:
    with zipfile.ZipFile(wheel) as archive:
        data = archive.read("litellm/model_prices_and_context_window_backup.json")
    imported = with_facts(import_genai_package(), read_facts(data, f"litellm {wheel.name.split('-')[1]}"))
    table = new_table(imported, datetime.now(UTC).date())
    if BUNDLED_TABLE.exists():
        # The same prices keep their date, and so their version.
        bundled = decode_table(BUNDLED_TABLE.read_bytes())
        table = bundled if new_table(imported, bundled.as_of) == bundled else table
    BUNDLED_TABLE.write_bytes(encode_table(table))
    print(f"{len(table.models)} models of {len(table.providers)} providers, from {table.source}")
    for reason, count in Counter(entry.reason for entry in imported.skipped).most_common():
        print(f"Skipped {count}: {reason}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
