"""Codes about the stored price tables, and about the price lists that refresh them."""

WARNINGS = {
    "stale_prices": "The store could not be checked for newer prices, so the last good ones are served.",
    "bundled_prices": "Nothing is published in the store yet, so the table that came with the package is served.",
}

REFUSALS = {
    "unknown_price_table": "No price table has that version.",
    "prices_unavailable": "The price table cannot be read now.",
    "no_earlier_version": "There is no earlier table to roll back to.",
    "unknown_source": "There is no price list of that name.",
    "missing_package": "The package that holds the price list is not installed.",
    "feed_unavailable": "The price list could not be fetched.",
    "invalid_feed": "The file is not that kind of price list.",
    "empty_feed": "The price list has no model with a price.",
    "implausible_feed": "A part of the price list looks broken, so it keeps its old prices. The rest goes through.",
    "feed_stalled": "The price list answers, but none of its prices has changed for two weeks.",
    "facts_not_updated": "The refresh published its prices, but the facts about models are still the old ones.",
    "refresh_paused": "A rollback has paused the daily refresh, until a person imports its price list.",
}
