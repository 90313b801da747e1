import subprocess
import sys


def test_a_cold_start_loads_nothing_that_only_logs_or_pages_need():
    unneeded = {"loopcost.logs.ledger", "loopcost.logs.input.reading", "loopcost.api.openapi", "sqlite3", "babel"}
    program = f"import sys, loopcost.lambda_handler; print(*{unneeded} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == ""
