"""Fuzz a reader with Atheris: `python -m tests.tools.benchmarks.fuzz cards|logs CORPUS -max_total_time=300`.

Any exception but a refusal is a finding, and belongs in the reader's tests.
"""

import contextlib
import inspect
import json
import random
import re
import sys
from pathlib import Path

import atheris
import zstandard

with atheris.instrument_imports(include=["loopcost"]):
    from msgspec.structs import replace

    from loopcost.cli.usage import usage_csv
    from loopcost.core.limits import LOCAL_LIMITS
    from loopcost.core.money import to_json
    from loopcost.core.refusals import Refusal
    from loopcost.logs import counts
    from loopcost.logs.formats import READERS, reader_type
    from loopcost.logs.input.files import read_body
    from loopcost.logs.selection import EVERYTHING
    from loopcost.operations.calibrate import CalibrateRequest, calibrate
    from loopcost.operations.replay import ReplayRequest, replay
    from loopcost.operations.usage import UsageRequest, usage
    from loopcost.prices.catalog import Catalog
    from loopcost.prices.table import decode_table, encode_table
    from loopcost.scenario.schema import Mask
    from tests.logs.samples import SAMPLES
    from tests.logs.test_team_usage import ACTIVITY, CONSOLE
    from tests.support import records
    from tests.support.scenarios import CARD_HEADER, PRICES, SONNET
    from tests.support.tables import with_cards

    _READERS = [counts, *(inspect.getmodule(reader_type(name)) for name in READERS)]

_FIELDS = sorted(
    {word for module in _READERS for word in re.findall(r'(?:^    |")([\w.]+)[:"]', inspect.getsource(module), re.M)}
)
_ODD_VALUES = [
    None,
    True,
    0,
    1,
    -1,
    10**9,
    10**30,
    0.5,
    1e308,
    "",
    "0",
    "NaN",
    "1e999999",
    "\ud800",
    "0001-01-01",
    [],
    [{}],
    {},
]
_TABLE = PRICES.catalog.table
_SMALL = Catalog(replace(_TABLE, models=tuple(m for m in _TABLE.models if m.id in (SONNET, "openai:gpt-5.4"))), "v")
_COLUMNS = f"{CARD_HEADER},cache_read_per_mtok,context_window,compare_to"
SEEDS = {
    "cards": [
        f'{_COLUMNS}\nacme,one,$0.02,"1,234.5",2e-3,"390,000",gpt-5.4\n',
        f"Title\n{_COLUMNS.replace(',', ';')}\nacme;one;0,02;1,250;;390.000;\n",
        'provider = "a"\n[[models]]\nmodel = "m"\ninput_per_mtok = 0.2\noutput_per_mtok = 1\ncontext_window = 1e3\n',
    ],
    "logs": [
        CONSOLE,
        ACTIVITY,
        *(records.lines(*sample) for sample in SAMPLES.values()),
        json.dumps([*SAMPLES["langfuse"], *SAMPLES["opencode"]], indent=1),
        records.lines(*records.example_session(steps=3), {"type": "cost-state", "sessionId": "s1", "totalCostUSD": 1}),
        records.lines(
            *records.codex_start("p", forked_from_id="q"), records.codex_count(9, 9), records.codex_record("r", 9)
        ),
        records.lines(records.otlp(records.call_span("a"), records.span("b", "a"), records.call_span("c", "b"))),
    ],
}


def cards(data):
    for name in ("card.csv", "card.toml"):
        with contextlib.suppress(Refusal):
            table = with_cards(_SMALL, {name: data})
            assert decode_table(encode_table(table)) == table


def logs(data):
    prices = replace(PRICES, catalog=_SMALL)
    for packed in (data, zstandard.compress(data)[: len(data) // 2], b"\x1f\x8b" + data):
        with contextlib.suppress(Refusal), read_body(packed, EVERYTHING, LOCAL_LIMITS) as ledger:
            report = usage(UsageRequest(by="week", timezone="Pacific/Kiritimati"), prices, ledger)
            assert sum(group.cost for group in report.groups) == report.cost >= 0
            to_json(report)
            usage_csv(report).encode()
            assert replay(ReplayRequest(model=SONNET, context=Mask(keep_steps=1)), prices, ledger).cost >= 0
            to_json(calibrate(CalibrateRequest(), prices, ledger))


def mutate_a_log(data, max_size, seed):
    """Random bytes are seldom JSON, so half of the changes put an odd value or a known field into a record."""
    chance = random.Random(seed)
    try:
        log = holder = [json.loads(line) for line in data.splitlines()]
    except (ValueError, RecursionError):
        log = None
    if not log or chance.random() < 0.5:
        return atheris.Mutate(data, max_size)
    while True:
        key = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if not (holder[key] and isinstance(holder[key], dict | list)) or chance.random() < 0.2:
            break
        holder = holder[key]
    if isinstance(holder, dict) and chance.random() < 0.5:
        key = chance.choice(_FIELDS)
    holder[key] = chance.choice(
        [*_ODD_VALUES, chance.choice(_FIELDS), {chance.choice(_FIELDS): chance.choice(_ODD_VALUES)}]
    )
    return "".join(json.dumps(record) + "\n" for record in log).encode()[:max_size]


if __name__ == "__main__":
    reader, corpus = sys.argv.pop(1), Path(sys.argv[1])
    corpus.mkdir(exist_ok=True)
    for number, seed in enumerate(SEEDS[reader]):
        (corpus / f"seed-{number}").write_text(seed)
    if reader == "logs":
        atheris.Setup(sys.argv, logs, custom_mutator=mutate_a_log)
    else:
        atheris.Setup(sys.argv, cards)
    atheris.Fuzz()
