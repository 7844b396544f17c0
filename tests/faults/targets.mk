SCHEDULES ?= 10000
SEED ?= 1
PROCESSES ?= $(shell getconf _NPROCESSORS_ONLN)
SCALE_SECONDS ?= 2
CI_TARGETS += scale

.PHONY: simulate scale

simulate: ## Run the long fault simulation on every core (SCHEDULES=10000 SEED=1)
	go test ./tests/faults/simulation -count=1 -timeout 0 -v -run '^TestSimulation$$' \
		-schedules $(SCHEDULES) -seed $(SEED) -processes $(PROCESSES)

scale: ## Load the storage model with 10,000 requests a second, and with floods (SCALE_SECONDS=2)
	go test ./tests/faults/scale -count=1 -timeout 0 -v -seconds $(SCALE_SECONDS)
