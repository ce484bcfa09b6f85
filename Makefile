# make        execute the notebooks and build the book
# make data   fetch the small data sets, on which the pages then do their step-by-step runs
# make rerun  recompute the book from the data that you have, and build it beside our records
# make test   lint, check types and imports, build the book, and run the tests
#
# PYTHON=python3.12         the interpreter for a new .venv
# TORCH_CPU=1               on Linux, take torch from PyTorch's CPU index and save gigabytes of CUDA
# PIP_FLAGS=...             further options for pip install
# REPRODUCE_BROWSER=PATH    the Chromium or Chrome that opens the pages in the tests

PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
AVX2 := OPENBLAS_CORETYPE=Haswell NUMBA_CPU_NAME=haswell NUMBA_CPU_FEATURES=+avx2 \
	NPY_DISABLE_CPU_FEATURES="X86_V4 AVX512_ICL AVX512_SPR"
PYTEST := $(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal
HAS_BROWSER := [ -n "$$REPRODUCE_BROWSER" ] || command -v chromium || command -v google-chrome \
	|| command -v chromium-browser

.PHONY: book data rerun test test-code test-site lint verify browser debian-browser setup notebooks clean

book: $(READY)
	@$(BIN)/reproduce book

data: $(READY)
	$(BIN)/reproduce data fetch utkinect auslan adult-8 phishing letter NATOPS mfeat colon

# A page that lacks its data, or a run that fails, is named and does not stop the build.
rerun: $(READY)
	$(BIN)/reproduce run all -p rerun all -p n_jobs -1; status=$$?; \
	[ $$status -le 1 ] && $(BIN)/reproduce book && exit $$status

# Steps run side by side, so that no core waits. verify comes after the solvers are compiled, so
# that its minute goes to checking records.
test:
	$(ONE_THREAD) $(MAKE) --no-print-directory -j 3 browser lint book test-code
	$(ONE_THREAD) $(MAKE) --no-print-directory -j 2 verify test-site

test-code: browser
	$(PYTEST) --ignore tests/book/test_site.py

test-site: browser
	REPRODUCE_SITE=_build/html $(PYTEST) tests/book/test_site.py

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The last bit of a distance can decide a tie between LMMK's neighbours, so where it can, this
# check asks every x86 processor for the same instructions.
verify: $(READY)
	$(if $(shell grep -sw avx2 /proc/cpuinfo),$(AVX2)) $(BIN)/reproduce verify

browser: debian-browser $(READY)
	@$(HAS_BROWSER) || $(BIN)/playwright install chromium

debian-browser:
	@if ! ($(HAS_BROWSER)) >/dev/null && [ "$$(id -u)" = 0 ] && grep -qsx ID=debian /etc/os-release; \
	then \
		echo "Installing Chromium with apt-get" && apt-get update -qq && \
		DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
			chromium fonts-dejavu-core >/dev/null; \
	fi

setup: $(READY)

# Update each notebook's .ipynb from its .py.
notebooks: $(READY)
	$(BIN)/jupytext --to ipynb --update notebooks/*.py

clean:
	rm -rf _build

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(None if sys.version_info >= (3, 11) else "reproduce needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(BIN)/python -m pip --version >/dev/null 2>&1 || $(PYTHON) -m venv --clear .venv
ifdef TORCH_CPU
	$(BIN)/python -m pip install -q -c constraints.txt --no-deps --index-url https://download.pytorch.org/whl/cpu torch
endif
	$(BIN)/python -m pip install -q $(PIP_FLAGS) -c constraints.txt -e ".[book,cluster,deep,images,test]"
	touch $@
