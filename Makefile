PYTHON ?= python3
PORT ?= 8000
UV := .tools/bin/uv
RUN := $(UV) run --locked

.PHONY: run test lint format openapi prices

run: $(UV)  ## Serve the API and the calculator
	$(RUN) loopcost serve --port $(PORT)

test: $(UV)  ## Run the tests; ARGS is passed to pytest
	$(RUN) --group test pytest $(ARGS)

lint: $(UV)  ## Check style, types and the import rules
	$(RUN) --group lint ruff check .
	$(RUN) --group lint ruff format --check .
	$(RUN) --group lint --group test mypy
	$(RUN) --group lint lint-imports

format: $(UV)
	$(RUN) --group lint ruff format .
	$(RUN) --group lint ruff check --fix .

openapi: $(UV)  ## Regenerate openapi/openapi.json
	$(RUN) python -m loopcost.api.openapi openapi/openapi.json

prices: $(UV)  ## Regenerate the bundled price table from the locked genai-prices
	$(RUN) --extra genai-prices python -m loopcost.importers.bundle

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/python -m pip install --quiet uv==0.13.15
