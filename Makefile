# Each target needs only Go, git and make, and fetches the rest itself.

.DEFAULT_GOAL := help
.PHONY: help build demo test lint generate

PACKAGES ?= ./...
TESTFLAGS ?=

# The race detector needs cgo, which Go turns off where it finds no C compiler.
RACE = $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "  make %-9s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build the commands into bin/
	go build -o bin/ ./cmd/...

demo: build ## Watch a labelled CRD get its controllers on a local API server
	go build -o bin/demo ./scripts/demo
	@bin/demo --manager bin/manager --example examples/webapp

test: ## Run all tests; PACKAGES and TESTFLAGS narrow them
	$(if $(RACE),,@echo "Testing without the race detector, which needs cgo and a C compiler.")
	go test $(RACE) -timeout 20m $(TESTFLAGS) $(PACKAGES)

lint: bin/golangci-lint ## Run golangci-lint on all code
	bin/golangci-lint run $(PACKAGES)

generate: bin/controller-gen ## Regenerate the DeepCopy methods and config/crds from api/
	bin/controller-gen object crd paths=./api/... output:crd:dir=config/crds

# Each tool has a module of its own, so that it is built with the versions its authors tested.
bin/%: tools/%/go.mod tools/%/go.sum
	go -C tools/$* build -o ../../$@ tool
	@touch $@
