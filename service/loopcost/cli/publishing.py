"""What the commands that change the store share."""

from loopcost.cli.terminal import say
from loopcost.settings import Settings
from loopcost.store.publishing import Publisher


def open_publisher() -> Publisher:
    return Publisher(Settings.from_environment().store())


def print_outcome(publisher: Publisher, version: str) -> None:
    say(f"The current version in {Settings.from_environment().prices} is {version}.")
    print_hold(publisher)


def print_hold(publisher: Publisher) -> None:
    for name in publisher.held:
        say(f"A daily refresh from {name} is paused by a rollback. `loopcost prices import {name}` resumes it.")
