PYTHON ?= python3
# On Linux, PyPI's torch brings 3 GB of CUDA. For the CPU build, set this to the URL of PyTorch's CPU wheel index.
TORCH_INDEX ?=

BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --constraint constraints.txt
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadgroup

.PHONY: demo setup lint bytecode quick test

demo: .venv/core
	$(BIN)/python -m robolearn.train
	$(BIN)/python -m robolearn.drive episodes=1 view=gif

setup: .venv/everything

lint: .venv/everything
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The tests start many processes, which would each compile the package where Python may not write bytecode.
bytecode: .venv/everything
	$(BIN)/python -m compileall -q robolearn

quick: lint bytecode
	$(PYTEST) -m "not training and not real_time"

test: lint bytecode .venv/ros
	$(PYTEST)

.venv/core: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(PIP) $(if $(TORCH_INDEX),--index-url $(TORCH_INDEX)) torch
	$(PIP) --editable .
	touch $@

.venv/everything: .venv/core
	$(PIP) --editable '.[dev]'
	touch $@

# The tests of the ROS 2 node get an environment of their own, which also sees the main one's packages. Where these
# third-party wheels cannot be installed, those tests are skipped.
.venv/ros: .venv/everything tests/ros/requirements.txt
	$(PYTHON) -m venv .venv/ros-env
	-.venv/ros-env/bin/pip install --quiet --constraint constraints.txt --requirement tests/ros/requirements.txt
	$(BIN)/python -c "import site; print(f'import site; site.addsitedir({site.getsitepackages()[0]!r})')" \
		> "$$(.venv/ros-env/bin/python -c 'import site; print(site.getsitepackages()[0])')/zz_robolearn.pth"
	touch $@
