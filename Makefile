# Each target makes the virtual environment that it needs. Only Python 3.11 to 3.14 and make are required.
PYTHON ?= python3
# Two test processes share the cores, so each keeps its numerical libraries to one thread.
PYTEST = OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 .venv-dev/bin/pytest -q -n 2 --dist worksteal
DENO = DENO_NO_UPDATE_CHECK=1 .venv-dev/bin/deno

.PHONY: sim play test lint extras bench docs

sim: .venv/ready
	.venv/bin/poker sim --hands 1000000

play: .venv/ready
	.venv/bin/poker play

# Compiled code checks no bounds, so the quick tests run a second time with the checks compiled in,
# and with less optimising, which compiles sooner.
test: .venv-dev/ready
	$(PYTEST)
	NUMBA_BOUNDSCHECK=1 NUMBA_OPT=1 $(PYTEST) -m "not slow"

lint: .venv-dev/ready
	.venv-dev/bin/ruff check .
	.venv-dev/bin/ruff format --check .
	.venv-dev/bin/mypy
	.venv-dev/bin/lint-imports
	$(DENO) lint poker_env/browser/static
	$(DENO) fmt --check poker_env/browser/static

# Every extra must install from PyPI alone, on Linux, macOS and Windows.
extras: .venv-dev/ready
	.venv-dev/bin/python .ci/resolve_extras.py

bench: .venv-bench/ready
	.venv-bench/bin/python benchmarks/speed.py
	.venv-bench/bin/python benchmarks/every_job.py
	.venv-bench/bin/python benchmarks/release.py
	.venv-bench/bin/python benchmarks/solver.py
	.venv-bench/bin/python benchmarks/footprint.py

# The manual and its API reference, in build/manual. A warning is an error.
docs: .venv-docs/ready
	.venv-docs/bin/mkdocs build

.venv-docs/ready: EXTRA = [docs]
.venv-dev/ready: EXTRA = [dev]
.venv-bench/ready: EXTRA = [bench,train]
%/ready: pyproject.toml
	$(PYTHON) -m venv $*
	$*/bin/python -m pip install --quiet --editable ".$(EXTRA)"
	touch $@

include integrations/libraries.mk
