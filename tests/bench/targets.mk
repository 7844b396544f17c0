BENCH := $(CACHE)/bench
BENCH_NODE := $(BENCH)/node/node_modules/.installed
BENCH_PYTHON := $(BENCH)/python/.installed
BENCH_FUNCTIONS := Api Mcp OAuth Console Worker Sweeper Notifier Sample
# Run from its own directory, go test prints the tables as they come.
BENCH_TEST = tests/deploy/with-emulator.sh ministack go -C tests/bench test -tags bench -count=1 -timeout 30m

CI_TARGETS += bench-check
.PHONY: bench bench-check bench-programs

bench: bench-programs ## Measure Weir beside its peers, and time every interface (Linux; ARGS='-run Peers -seed 7')
	$(BENCH_TEST) $(ARGS)

bench-check: bench-programs ## Check the benchmark's counts but not its times, and lint the peers
	cd $(BENCH)/node && node_modules/.bin/tsc && node_modules/.bin/eslint *.ts
	$(BENCH)/python/bin/ruff check --no-cache tests/bench/peers/python
	$(BENCH)/python/bin/ruff format --no-cache --check tests/bench/peers/python
	$(BENCH)/python/bin/mypy --strict --cache-dir $(BENCH)/mypy tests/bench/peers/python
	$(BENCH_TEST) -short

# The functions are built as sam build builds them, but for this machine.
bench-programs: $(BENCH)/node/handler.cjs $(BENCH_PYTHON) $(CACHE)/ministack/.installed
	@for function in $(BENCH_FUNCTIONS); do \
		mkdir -p $(BENCH)/$$function; \
		$(MAKE) --silent --file functions/Makefile build-$${function}Function ARTIFACTS_DIR=$(BENCH)/$$function WEIR_ARCH=$$(go env GOARCH); \
	done
	@CGO_ENABLED=0 go build -o $(BENCH)/ ./cmd/weir ./tests/bench/peers/library

# Node finds packages only above a script, so the peers are bundled from beside them.
$(BENCH)/node/handler.cjs: $(wildcard $(addprefix tests/bench/peers/node/,*.ts tsconfig.json eslint.config.js)) $(BENCH_NODE)
	cp $(filter tests/%,$^) $(@D)
	cd $(@D) && node_modules/.bin/esbuild handler.ts writes.ts --bundle --minify --platform=node --main-fields=module,main \
		--log-level=warning --outdir=. --out-extension:.js=.cjs

$(BENCH_NODE): tests/bench/peers/node/package.json tests/bench/peers/node/package-lock.json | $(NODE)
	mkdir -p $(BENCH)/node
	cp $^ $(BENCH)/node
	cd $(BENCH)/node && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error
	touch $@

$(BENCH_PYTHON): tests/bench/peers/python/requirements.txt
	$(call venv,$<)
