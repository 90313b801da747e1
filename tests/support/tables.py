"""Publish rate cards without the command line."""

from datetime import UTC, datetime

from loopcost.cards.reading import lay_cards
from loopcost.store.publishing import Publisher
from tests.support.scenarios import card


def with_cards(current, files, remove=()):
    return lay_cards(current, files, remove, today=datetime.now(UTC).date()).table


def table_at(publisher, rate):
    return with_cards(publisher.current(), {"acme.csv": card(f"acme,one,{rate},0")})


def publish(store, rate):
    """Makes `acme:one` cost `rate` for a million input tokens, and gives the version."""
    publisher = Publisher(store)
    return publisher.publish(table_at(publisher, rate), "publish")


def overwrite(store, key, data):
    store.write(key, data, store.read(key).tag)
