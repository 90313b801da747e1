"""Regenerate the table that ships in the package: `make prices`."""

from collections import Counter
from datetime import UTC, datetime

from loopcost.importers.genai_package import import_genai_package
from loopcost.importers.illustrative import new_table
from loopcost.prices.catalog import BUNDLED_TABLE
from loopcost.prices.table import decode_table, encode_table


def main() -> None:
    imported = import_genai_package()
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
    main()
