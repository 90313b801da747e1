import pytest

from tests.tools.accuracy.calibration import errors
from tests.tools.accuracy.forecast_samples import FOLDERS, read_sessions


@pytest.mark.parametrize("folder", FOLDERS)
def test_a_calibrated_scenario_is_within_10_percent_of_a_replay(real_logs, folder):
    sessions = read_sessions(real_logs / folder)
    for some in (sessions, *([session] for session in sessions)):
        assert max(map(abs, errors(some))) <= 0.1, some[0].name
