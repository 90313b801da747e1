"""The scheduled function that keeps the catalog current. A refusal fails it, which raises its alarm."""

import json
from datetime import UTC, datetime
from typing import Any

from loopcost.importers.merging import check_plausible, merged
from loopcost.importers.sources import import_source
from loopcost.settings import Settings
from loopcost.store.publishing import Publisher


def handler(event: object = None, context: object = None) -> dict[str, Any]:
    settings = Settings.from_environment()
    publisher = Publisher(settings.store())
    today, current = datetime.now(UTC).date(), publisher.current()
    result: dict[str, Any] = {"outcome": "held", "version": current.version}
    if settings.feed_format not in publisher.held:
        imported = import_source(settings.feed_format, settings.feed_url or None)
        table, skipped = merged(current, imported, today, take_over=True)
        check_plausible(current.table, table, imported, today)
        version = publisher.publish(table, "refresh")
        outcome = "unchanged" if version == current.version else "published"
        result = {"outcome": outcome, "version": version, "models": len(table.models), "skipped": len(skipped)}
    print(json.dumps(result), flush=True)
    return result
