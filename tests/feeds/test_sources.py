import json

import pytest

from loopcost.core.refusals import Refusal
from loopcost.feeds.sources import import_source
from tests.support.servers import answering


def page(name, following):
    entry = {"id": name, "pricing": {"prompt": "0.000001", "completion": "0.000002"}}
    return json.dumps({"data": [entry], "links": {"next": following}}).encode()


def imported(pages):
    with answering(lambda method, path, body: (200, {}, pages[path]) if path in pages else (404, {}, b"")) as url:
        return import_source("openrouter", f"{url}/models")


def test_openrouters_pages_are_read_as_one_list():
    pages = {"/models": page("a/1", "/models?offset=1"), "/models?offset=1": page("a/2", None)}
    assert [model.name for model in imported(pages).models] == ["a/1", "a/2"]


@pytest.mark.parametrize(
    ("following", "message"),
    [
        ("/gone", "status 404"),
        ("/models", "has not ended"),
        ("//127.0.0.1:9/models", "elsewhere"),
        ("//[", "elsewhere"),
    ],
)
def test_a_part_of_the_list_is_never_taken_for_all_of_it(following, message):
    with pytest.raises(Refusal, match=message):
        imported({"/models": page("a/1", following)})


def test_a_saved_page_of_a_longer_list_is_refused(tmp_path):
    (tmp_path / "list.json").write_bytes(page("a/1", "/models?offset=1"))
    with pytest.raises(Refusal, match="one page of a list"):
        import_source("openrouter", str(tmp_path / "list.json"))
