import json

import pytest

from loopcost.core.decoding import convert
from loopcost.core.limits import LOCAL_LIMITS
from loopcost.core.money import to_json
from loopcost.core.problem_document import ProblemDocument
from loopcost.core.refusals import Refusal
from loopcost.logs.input.files import read_body
from loopcost.operations import usage as operation
from loopcost.operations.usage import UsageRequest
from tests.support.records import lines
from tests.support.scenarios import PRICES


@pytest.fixture(scope="session")
def usage():
    """The JSON of the report on some records or bytes, or of the refusal."""

    def ask(*records, **options):
        body = b"".join(record if isinstance(record, bytes) else lines(record).encode() for record in records)
        try:
            request = convert(options, UsageRequest)
            with read_body(body, request.selection(), LOCAL_LIMITS) as ledger:
                return json.loads(to_json(operation.usage(request, PRICES, ledger)))
        except Refusal as refusal:
            return json.loads(to_json(ProblemDocument.of(refusal)))

    return ask
