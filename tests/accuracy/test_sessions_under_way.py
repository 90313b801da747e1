import pytest

from tests.tools.accuracy.now_backtest import AGENTS, figures, logged_steps, outcomes


@pytest.mark.parametrize("agent", AGENTS)
def test_now_is_near_what_real_sessions_went_on_to_cost(real_logs, agent):
    found = figures(list(outcomes(logged_steps(real_logs, agent), agent)))
    assert found["Next step: median error"] <= 0.35
    assert 0.8 <= found["Next step: total ÷ real"] <= 1.25
    assert 0.7 <= found["Rest: in the range"] <= 0.9
