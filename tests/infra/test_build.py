"""What goes into each zip, without building it."""

import ast
import sys

import pytest

from infra.build import ROOT, is_needed

SERVICE = ROOT / "service"
SOURCES = {path.relative_to(SERVICE).as_posix(): path for path in SERVICE.glob("loopcost/**/*.py")}
# Imported only for type checking, or only by a publisher to a folder.
NEVER_IN_LAMBDA = {"loopcost.python_api", "mypy_boto3_s3", "filelock"}


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module not in NEVER_IN_LAMBDA:
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("function", ["api", "refresh"])
def test_a_zip_holds_all_that_its_function_imports(function):
    missing, seen = [], set()
    waiting = ["loopcost/lambda_handler.py" if function == "api" else "loopcost/refresh_handler.py"]
    waiting += [name for name in SOURCES if function == "api" and name.startswith("loopcost/logs/formats/")]
    while waiting:
        for module in imports_of(SOURCES[waiting.pop()]):
            parts = module.split(".")
            if parts[0] not in sys.stdlib_module_names and not is_needed(f"{'/'.join(parts)}/__init__.py", function):
                missing.append(module)
            paths = ("/".join(parts[:count]) for count in range(1, len(parts) + 1))
            found = {name for path in paths for name in (f"{path}.py", f"{path}/__init__.py")} & SOURCES.keys()
            waiting += found - seen
            seen |= found
    assert missing == []


@pytest.mark.parametrize(
    ("function", "name"),
    [
        ("api", "loopcost/cli/main.py"),
        ("api", "loopcost/feeds/corrections.toml"),
        ("api", "loopcost/store/__pycache__/publishing.cpython-313.pyc"),
        ("refresh", "loopcost/api/static/widget.js"),
        ("refresh", "loopcost/logs/ledger.py"),
        ("refresh", "litestar/app.py"),
    ],
)
def test_a_zip_leaves_out_what_its_function_has_no_use_for(function, name):
    assert not is_needed(name, function)
