SCHEDULES ?= 10000
SEED ?= 1
PROCESSES ?= $(shell getconf _NPROCESSORS_ONLN)

.PHONY: simulate

simulate: ## Run the long fault simulation on every core (SCHEDULES=10000 SEED=1)
	go test ./tests/faults/simulation -count=1 -timeout 0 -v -run '^TestSimulation$$' \
		-schedules $(SCHEDULES) -seed $(SEED) -processes $(PROCESSES)
