"""Every route, field, code, flag, setting, Python name and embed name of a release exists, and takes all it took."""

import json
import re
from importlib import import_module

import pytest

from loopcost.core.codes import REFUSALS, WARNINGS
from tests.support.releases import RELEASES, surface
from tests.support.servers import ROOT


@pytest.fixture(params=RELEASES, ids=lambda release: release.name)
def release(request):
    return request.param


@pytest.fixture
def released(release):
    return json.loads((release / "surface.json").read_text())


@pytest.fixture(scope="module")
def today(api):
    return surface(api.get("/openapi.json").json())


def test_no_name_is_gone(released, today):
    assert sorted(set(released["names"]) - set(today["names"])) == []


def test_no_limit_is_tighter(released, today):
    def is_tighter(place, limit):
        now = today["limits"].get(place, limit)
        return now > limit if place.rpartition(" ")[2].startswith("min") else now < limit

    assert [place for place, limit in released["limits"].items() if is_tighter(place, limit)] == []


def test_a_released_request_needs_no_new_field(released, today):
    def owner(place):
        return place.partition(" ?")[0].partition(".")[0]

    released_owners = {owner(name.partition(" is ")[0]) for name in released["names"]}
    added = set(today["required"]) - set(released["required"])
    assert sorted(place for place in added if owner(place) in released_owners) == []


def test_no_code_is_gone(release):
    codes = json.loads((release / "codes.json").read_text())
    assert sorted(set(codes["warnings"]) - WARNINGS.keys()) == []
    assert sorted(set(codes["refusals"]) - REFUSALS.keys()) == []


@pytest.mark.parametrize("listing", sorted(ROOT.glob("tests/frozen/*/embed.json")), ids=lambda path: path.parent.name)
def test_the_embeds_script_has_every_released_name(listing):
    """This needs no browser, and shows only that a name is there. tests/browser checks what the names do."""
    names = json.loads(listing.read_text())
    words = set(re.findall(r"[\w-]+", (ROOT / "service/loopcost/api/static/widget.js").read_text("utf-8")))
    choices = [choice for listed in names["choices"].values() for choice in listed]
    events = [word for event, detail in names["events"].items() for word in (event, *detail)]
    released = {names["element"], *names["attributes"], *choices, *events, *names["parts"], *names["css_variables"]}
    assert sorted(released - words) == []


@pytest.mark.parametrize("module", ["lambda_handler", "refresh_handler"])
def test_the_handlers_keep_their_names(module):
    assert callable(import_module(f"loopcost.{module}").handler)
