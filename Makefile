PYTHON ?= python3
PORT ?= 8000
OUT ?= gpu-results

# The newest CUDA that the NVIDIA driver supports, where there is a driver.
CUDA := $(shell nvidia-smi 2>/dev/null | sed -n 's/.*CUDA[A-Z ]* Version: *\([0-9]*\).*/\1/p')
EXTRAS := test$(if $(CUDA),-cuda$(if $(filter 11 12,$(CUDA)),12,13))
INSTALLED := .venv/installed-$(EXTRAS)
comma := ,

.PHONY: install up test lint gpu-check

install: $(INSTALLED)

up: $(INSTALLED)
	exec .venv/bin/opwatch up --port $(PORT)

test: $(INSTALLED)
	.venv/bin/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

lint: $(INSTALLED)
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/lint-imports

# Installs nothing, so that it runs on a GPU node with no network.
gpu-check:
	$(firstword $(wildcard .venv/bin/python) $(PYTHON)) scripts/gpu_check.py "$(OUT)"

$(INSTALLED): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("opwatch needs Python 3.11 or later: make PYTHON=...")'
	test -x .venv/bin/pip || $(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --editable '.[$(subst -,$(comma),$(EXTRAS))]'
	touch $@
