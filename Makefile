# Every target sets up what it needs. Only Python 3.11 or later, and Rust, must be installed.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python
export PYO3_PYTHON := $(abspath $(BIN)/python)

.PHONY: demo test test-aarch64 lint build release-check fuzz pretrain bench-speed bench-accuracy bench-field bench-planning \
	bench-alerts bench-attractors

demo: build
	$(INSTALL) --requirements pyproject.toml --extra demo
	$(BIN)/esrnn demo

test: build $(VENV)/dev-tools
	cargo test --quiet --package esrnn-core --package esrnn-pretrain --package esrnn-tables
	$(BIN)/pytest --quiet -rfEs --numprocesses 2 --dist loadfile

test-aarch64:
	CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc \
	CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -L /usr/aarch64-linux-gnu" \
		cargo test --quiet --target aarch64-unknown-linux-gnu --package esrnn-core --package esrnn-tables

lint: build $(VENV)/dev-tools
	cargo fmt --check
	cargo clippy --quiet --workspace --all-targets -- -D warnings
	RUSTDOCFLAGS="-D warnings" cargo doc --quiet --no-deps --package esrnn-core
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest --mypy-config-file pyproject.toml esrnn._core

build: $(BIN)/uv
	$(INSTALL) maturin numpy narwhals
	PATH="$(abspath $(BIN)):$$PATH" $(INSTALL) --no-build-isolation --reinstall-package esrnn --editable .

release-check: $(BIN)/uv
	$(INSTALL) maturin
	PATH="$(abspath $(BIN)):$$PATH" bash .ci/release-check

# Builds a copy of the package with coverage counters. ARGS go to libFuzzer; a file among them is replayed.
COVERAGE := -C passes=sancov-module $(addprefix -Cllvm-args=-sanitizer-coverage-,level=3 inline-8bit-counters pc-table)
fuzz: build $(VENV)/fuzz-tools
	RUSTFLAGS="$(COVERAGE)" PYO3_BUILD_EXTENSION_MODULE=1 CARGO_PROFILE_RELEASE_LTO=false cargo build --quiet --release \
		--manifest-path rust/python/Cargo.toml --target-dir target/fuzz --target x86_64-unknown-linux-gnu
	rm -rf target/fuzz/esrnn && cp -r python/esrnn target/fuzz/ && mkdir -p target/fuzz/corpus
	cp target/fuzz/*/release/lib_core.so target/fuzz/esrnn/_core.abi3.so
	LD_PRELOAD=$$($(BIN)/python -c 'import atheris; print(atheris.path())')/ubsan_with_fuzzer.so \
	PYTHONPATH=target/fuzz $(BIN)/python tests/fuzz/load.py -max_len=128 -len_control=0 -timeout=20 -rss_limit_mb=3000 \
		-artifact_prefix=target/fuzz/ $(or $(ARGS),-max_total_time=600 target/fuzz/corpus)

# Writes the weights that the next build puts in the library. ARGS="--rounds 100" is a quick trial.
pretrain:
	cargo run --quiet --release --package esrnn-pretrain -- rust/core/weights/pretrained.safetensors $(ARGS)

# M4=folder adds M4 Hourly, from Hourly-train.csv and Hourly-test.csv. ARGS passes further options.
bench-speed bench-accuracy: bench-%: build $(VENV)/bench-tools
	$(BIN)/python benches/$*.py $(if $(M4),--m4 $(M4)) $(ARGS)

# FIELD=folder holds the field suite.
bench-field bench-planning: bench-%: build $(VENV)/bench-tools
	$(if $(FIELD),,$(error pass the suite's folder, as FIELD=folder))
	$(BIN)/python benches/$*.py $(FIELD) $(ARGS)

# NAB=folder holds the labelled streams.
bench-alerts: build $(VENV)/bench-tools
	$(if $(NAB),,$(error pass the streams' folder, as NAB=folder))
	$(BIN)/python benches/alerts.py $(NAB)

bench-attractors: build $(VENV)/bench-tools
	$(BIN)/python benches/attractors.py

$(BIN)/uv:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet uv

$(VENV)/%-tools: pyproject.toml $(BIN)/uv
	$(INSTALL) --group $*
	touch $@
