PYTHON ?= python3
PORT ?= 8000
OUT ?= gpu-results
NODE_PYTHON ?= 3.12

# The newest CUDA that the NVIDIA driver supports, where there is a driver.
CUDA := $(shell nvidia-smi 2>/dev/null | sed -n 's/.*CUDA[A-Z ]* Version: *\([0-9]*\).*/\1/p')
EXTRAS := test$(if $(CUDA),-cuda$(if $(filter 11 12,$(CUDA)),12,13))
INSTALLED := .venv/installed-$(EXTRAS)
comma := ,

WHEELS := $(wildcard gpu-wheels/*.whl)
GPU_PYTHON := $(firstword $(wildcard .venv/bin/python) $(PYTHON))
CARRIED := $(if $(wildcard .venv/bin/python),,$(if $(WHEELS),.gpu-packages))

.PHONY: install up test test-all lint gpu-check gpu-wheels

install: $(INSTALLED)

up: $(INSTALLED)
	exec .venv/bin/opwatch up --port $(PORT)

# The tests start hundreds of interpreters, which must not each compile their imports afresh.
unexport PYTHONDONTWRITEBYTECODE

test: $(INSTALLED)
	.venv/bin/pytest --numprocesses auto --maxprocesses 4 --dist worksteal $(if $(OPWATCH_TEST_ALL),,--quick)

# This adds the slow tests, and runs the sweeps in full.
test-all:
	OPWATCH_TEST_ALL=1 $(MAKE) --no-print-directory test

lint: $(INSTALLED)
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/lint-imports

# This needs no network. Without a .venv, it uses the node's Python, and the wheels of gpu-wheels if they were brought.
gpu-check: $(CARRIED)
	$(if $(CARRIED),PYTHONPATH="$(abspath $(CARRIED))$${PYTHONPATH:+:$$PYTHONPATH}" )$(GPU_PYTHON) \
		scripts/gpu_check.py "$(OUT)" $(addprefix --only ,$(ONLY)) $(addprefix --part ,$(PART))

gpu-wheels:
	$(GPU_PYTHON) scripts/gpu_wheels.py gpu-wheels --python $(NODE_PYTHON)

.gpu-packages: $(WHEELS)
	rm -rf $@
	$(PYTHON) -m pip install --quiet --no-index --no-deps --target $@ gpu-wheels/*.whl

$(INSTALLED): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("opwatch needs Python 3.11 or later: make PYTHON=...")'
	test -x .venv/bin/pip || $(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --editable '.[$(subst -,$(comma),$(EXTRAS))]'
	touch $@
