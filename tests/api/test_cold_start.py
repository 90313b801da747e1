import subprocess
import sys


def test_a_cold_start_loads_no_operation_before_it_is_asked():
    unneeded = {"loopcost.logs.ledger", "loopcost.logs.input.reading", "loopcost.api.openapi", "sqlite3", "babel"}
    unneeded |= {"loopcost.python_api", "loopcost.local"}
    unneeded |= {f"loopcost.operations.{name}" for name in ("calibrate", "replay", "forecast", "diff", "now")}
    unneeded |= {f"loopcost.operations.{name}" for name in ("compare", "advice", "budget", "usage")}
    program = f"import sys, loopcost.lambda_handler; print(*{unneeded} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == ""
