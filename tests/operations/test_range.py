from decimal import Decimal
from math import exp, log
from random import Random
from statistics import NormalDist

import pytest

from loopcost.core.refusals import Invalid
from tests.support.scenarios import CACHED, SESSION, SONNET, ask, codes

SIZES = {name: size for name, size in CACHED.items() if name != "steps"}
GUESSED = SIZES | {"steps_range": [20, 120]}
FREE_OUTPUT = {"input_per_mtok": 1, "output_per_mtok": 0}


def estimate(model=SONNET, **request):
    return ask("estimate", model=model, **request)


def amounts(answer):
    return {name: Decimal(amount) for name, amount in answer["range"].items()}


def test_stated_steps_have_no_range():
    assert "range" not in estimate(session=CACHED)
    assert "range" not in estimate(session={"preset": "codex", "steps": 30})


@pytest.mark.parametrize(
    "beside",
    [{}, {"status_line": {}}, {"subagents": [{"count": 2, "session": SESSION}]}, {"terms": {"discount_percent": 15}}],
)
def test_the_ends_are_the_costs_at_those_steps(beside):
    answer = estimate(session=GUESSED, **beside)
    at = [estimate(session=SIZES | {"steps": steps}, **beside)["cost"] for steps in (20, 49, 120)]  # √(20 × 120) is 49.
    assert [answer["range"][name] for name in ("p10", "p50", "p90")] == at
    assert answer["cost"] == at[1]


def test_sizes_that_vary_widen_the_range():
    spread = amounts(estimate(session=SIZES | {"steps_range": [50, 50], "size_spread": 2}))
    assert (spread["p10"], spread["p50"], spread["p90"]) == tuple(map(Decimal, ("0.732675", "1.46535", "2.9307")))


def test_sizes_that_vary_leave_the_mean_alone():
    narrow, wide = (amounts(estimate(session=GUESSED | {"size_spread": spread})) for spread in (1, 4))
    assert wide["p90"] > narrow["p90"]
    assert wide["mean"] == narrow["mean"]


def test_a_taper_changes_the_growth_of_the_ends_only():
    answer = estimate(session=CACHED | {"steps_range": [50, 200], "growth_taper": "0.5"})
    assert answer["cost"] == "1.46535"
    assert answer["range"]["p90"] == estimate(session=SIZES | {"steps": 200, "added_tokens_per_step": 1000})["cost"]


def test_a_mix_gives_the_spread_of_its_sessions():
    answer = estimate(mix=[{"session": SESSION, "count": 2}, {"session": CACHED, "count": 8}])
    assert answer["range"] == {"p10": "1.46535", "p50": "1.46535", "p90": "8.4", "mean": "2.85228"}
    assert estimate(mix=[{"session": GUESSED, "count": 3}])["range"] == estimate(session=GUESSED)["range"]


def test_more_work_of_the_same_session_is_no_session_of_its_own():
    answer = estimate(mix=[{"session": SESSION, "count": 2}, {"session": CACHED, "count": 4, "same_session": True}])
    assert (answer["mix"]["sessions"], answer["range"]["p50"]) == (2, "11.3307")
    with pytest.raises(Invalid, match="same_session"):
        estimate(mix=[{"session": SESSION, "same_session": True}])


@pytest.mark.parametrize("steps", [{"steps_range": [120, 20]}, {"steps_range": [20]}, {"steps": 5}, {"size_spread": 0}])
def test_a_range_that_cannot_be_is_refused(steps):
    with pytest.raises(Invalid):
        estimate(session=GUESSED | steps)


def test_a_free_model_has_a_range_of_nothing():
    assert set(
        amounts(estimate({"input_per_mtok": 0, "output_per_mtok": 0}, session={"preset": "codex"})).values()
    ) == {0}


def test_a_long_session_that_overflows_is_flagged():
    assert codes(estimate("claude-haiku-4-5", session=GUESSED)) == ["range_exceeds_window"]


def test_a_repeating_pause_is_the_listed_pauses():
    listed = [{"before_step": step, "seconds": 600} for step in (11, 21, 31, 41)]
    repeating = estimate(session=CACHED | {"pause_every": {"steps": 10, "seconds": 600}})
    assert repeating["cost"] == estimate(session=CACHED | {"pauses": listed})["cost"] != "1.46535"
    assert repeating["session"]["uncached_cost"] == "8.4"


def test_a_month_is_as_wide_as_that_many_sessions_are():
    """2,000 months of 100 sessions are drawn, with the contract's arithmetic."""
    random, normal = Random(1), NormalDist()

    def session():
        score = normal.inv_cdf(random.random())
        steps = round(49 * exp(score * log(120 / 49 if score > 0 else 49 / 20) / 1.2816))
        return (3000 * steps + 2000 * steps * (steps + 1) / 2) / 1e6

    months = sorted(sum(session() for _ in range(100)) for _ in range(2000))
    spread = amounts(estimate(FREE_OUTPUT, session=GUESSED, volume={"per_month": 100}))
    assert [float(spread["month_p10"]), float(spread["month_p90"])] == pytest.approx(
        [months[200], months[1800]], rel=0.05
    )


def month_width(session, **volume):
    spread = amounts(estimate(session=session, volume=volume))
    assert spread["month_p10"] <= spread["mean_per_month"] <= spread["month_p90"]
    return spread["month_p90"] / spread["month_p10"]


def test_luck_averages_out_over_runs_habits_over_users_and_doubt_about_a_preset_never():
    preset = {"preset": "claude-code"}
    few_runs, many_runs = (month_width(preset, per_month=runs) for runs in (5, 10**6))
    many_users = month_width(preset, per_month=1, users=10**6)
    assert few_runs > many_runs > many_users > Decimal("1.2")
    assert month_width(GUESSED, per_month=10**6) < Decimal("1.01")


def test_a_month_of_a_whole_mix_is_certain_and_one_of_sessions_drawn_from_it_is_not():
    mix = [{"session": SESSION}, {"session": CACHED}]
    whole, drawn = (amounts(estimate(mix=mix, volume={name: 1})) for name in ("per_day", "sessions_per_day"))
    assert whole["month_p10"] == whole["month_p90"] == Decimal("295.9605")  # 30 × (8.4 + 1.46535)
    # A session is $4.93 ± $3.47, so 30 of them are $148 ± $19, and 8 months in 10 lie within 1.28 times that.
    assert [float(drawn["month_p10"]), float(drawn["month_p90"])] == pytest.approx([123.6, 172.3], rel=0.015)
