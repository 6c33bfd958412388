PYTHON ?= python3
BIN := .venv/bin

# These reach the shell through the environment, unexpanded, so a name may hold spaces, quotes or dollar signs.
override IMG := $(value IMG)
override PROFILE := $(value PROFILE)
export IMG PROFILE
PROFILE_OPTION := $${PROFILE:+--profile "$$PROFILE"}
SAMPLE := $(BIN)/python -c 'import importlib.util as u; print(u.find_spec("sklearn").submodule_search_locations[0] + "/datasets/images/china.jpg")'

MAKEFLAGS += --no-print-directory
.PHONY: help setup caption test lint

help:
	@echo 'make caption [IMG=photo.jpg] [PROFILE=light] [ARGS=--json]   set up, fetch the models, print a caption'
	@echo 'make setup                                                   install into .venv'
	@echo 'make test [ARGS="-k fetch"]                                  set up, fetch the smallest models, run the tests'
	@echo 'make lint                                                    check style and types'

setup:
	@$(PYTHON) .ci/set_up.py

caption:
	@test -z "$$IMG" || test -e "$$IMG" || { printf '%s: no such file. Give IMG the path of a photo\n' "$$IMG" >&2; exit 2; }
	@$(PYTHON) .ci/set_up.py
	@$(BIN)/cic models fetch --quiet $(PROFILE_OPTION)
	@$(BIN)/cic caption $(PROFILE_OPTION) $(ARGS) -- "$${IMG:-$$($(SAMPLE))}"

test: setup
	@$(BIN)/cic models fetch --quiet --profile tiny
	$(BIN)/pytest $(ARGS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
