"""The guard and the status line setting of docs/under-way.md, as they are written there."""

import json
import re
from decimal import Decimal

from tests.support.records import example_session, lines
from tests.support.servers import ROOT

PAGE = (ROOT / "docs/under-way.md").read_text("utf-8")


class Agent:
    """A task of 50 steps, billed by hand at Sonnet's $0.30 a million read, $3.75 written and $15 generated."""

    def __init__(self):
        self.steps = self.summaries = self.cached = self.spent = 0
        self.prompt_tokens = 3000

    @property
    def done(self):
        return self.steps == 50

    def step(self, compact_first):
        self.prompt_tokens += 2000
        if compact_first:
            self.call(output=2000)
            self.summaries, self.cached, self.prompt_tokens = self.summaries + 1, 3000, 3000 + 2000 + 2000
        self.call(output=400)
        self.steps += 1

    def call(self, output):
        written = self.prompt_tokens - self.cached
        self.spent += (self.cached * Decimal("0.3") + written * Decimal("3.75") + output * 15) / 10**6
        self.cached = self.prompt_tokens


def guarded(budget, agent=None):
    names, agent = {}, agent or Agent()
    exec(re.search(r"```python\n(.*?)```", PAGE, re.S)[1], names)
    return names["run"](agent, budget), agent


def test_the_guard_compacts_and_finishes_for_less_than_the_unguarded_session():
    outcome, agent = guarded(budget=5)
    assert (outcome, agent.summaries > 0) == ("done", True)
    assert agent.spent < Decimal("1.46535")


def test_the_guard_stops_at_the_last_step_that_the_budget_covers():
    outcome, agent = guarded(budget=Decimal("0.5"))
    assert (outcome, agent.spent <= Decimal("0.5")) == ("stopped", True)
    agent.step(compact_first=False)
    assert agent.spent > Decimal("0.5")


def test_the_guard_compacts_before_the_window_is_full():
    """Sonnet takes a million tokens. Advice prices only the steps that fit."""
    agent = Agent()
    agent.steps, agent.prompt_tokens, agent.cached = 48, 997_000, 997_000
    assert (guarded(budget=5, agent=agent)[0], agent.summaries, agent.prompt_tokens < 10**6) == ("done", 1, True)


def test_the_setting_draws_a_line(cli, tmp_path):
    (log := tmp_path / "s1.jsonl").write_text(lines(*example_session()))
    command = json.loads(re.search(r"```json\n(.*?)```", PAGE, re.S)[1])["statusLine"]["command"]
    printed = cli(*command.split()[1:], input=json.dumps({"transcript_path": str(log)})).stdout
    assert printed.startswith("$1.47 spent | 103,000 tokens | next step $")
