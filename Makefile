GOLANGCI_LINT_VERSION := v2.12.2
ACTIONLINT_VERSION := v1.7.12

# A tool is built into bin/ unless the variable names one.
GOLANGCI_LINT ?= bin/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint
ACTIONLINT ?= bin/actionlint-$(ACTIONLINT_VERSION)/actionlint

# The race detector needs a C compiler. Go turns cgo off where there is none, and the tests then run without it.
RACE ?= $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)

# The compiler then takes about a fifth less CPU. It is in no cache key.
GO := GOGC=$${GOGC:-400} go

.PHONY: build try test test-unit test-e2e test-periodic test-released test-base test-gcp test-kind kind-image specs lint docs records bench mutants dist image clean

build:
	$(GO) build -ldflags='-s -w' -o bin/simctl ./cmd/simctl

# Builds simctl and runs one scenario, with progress all the way.
try:
	@hack/try.sh run scenario zone-lifecycle

test: test-unit test-e2e

# Vetting is left to lint, since it would analyse every dependency again for -race. The tests of specs start no
# goroutine, and -race would compile all of Cluster API's test framework again.
test-unit:
	$(GO) test $(RACE) -vet=off $$(go list ./... | grep -Ev '/e2e$$|/specs($$|/)')
	$(GO) test -vet=off -ldflags='-s -w' ./specs

GINKGO := go run github.com/onsi/ginkgo/v2/ginkgo --timeout=3h --vet=off --ldflags='-s -w'

# The suite builds every component first. It runs after the unit tests, since its scenarios have time bounds. Most of its specs
# keep less than a core busy, so two run at once. E2E_FLAGS is Ginkgo's, and of two label filters the last counts.
test-e2e:
	$(GINKGO) -v --procs=2 --label-filter='!periodic' $(E2E_FLAGS) ./e2e
	go test ./harness -count=1 -vet=off -ldflags='-s -w' -run TestPlacementFields -pins

# Runs the rest of the catalogue, and the tests that build other releases or break a checkout for long.
test-periodic:
	$(GINKGO) -v --label-filter=periodic $(E2E_FLAGS) ./e2e

# Runs the scenario files of the release for real. One has a knownBug with no instead, which is now bad input.
RELEASED = $(shell sed -n 's/^name: //p' compat/testdata/scenarios/*.yaml compat/testdata/provider/zones.yaml)
test-released: build
	bin/simctl run compat/testdata/scenarios compat/testdata/provider $(addprefix --only=,$(filter-out capx-class-vcpu-sockets,$(RELEASED))) $(RUN_FLAGS)

# Compares a checkout of each provider with itself, which must show no change in behaviour. Allow two hours on 2 cores.
test-base:
	$(GINKGO) -v --label-filter=itself $(E2E_FLAGS) ./e2e -- -self-rounds=10

# Runs the conformance suite on CAPG, from a module of its own.
test-gcp:
	$(GO) -C examples/gcp test -count=1 -timeout=1h -vet=off -ldflags='-s -w' -v ./...

# Runs CAPV's pr scenarios and an outage on kind, which needs a container engine that runs privileged containers.
# The node's image is that of make kind-image, or with KIND_IMAGE= the official one.
KIND_IMAGE ?= localhost/simctl-node
test-kind: build
	bin/simctl run suite all --label-filter 'capv && pr || capv-govmomi && outages' --backend kind --kind-image='$(KIND_IMAGE)' $(RUN_FLAGS)

kind-image:
	hack/kind-image.sh $(KIND_IMAGE)

# Runs Cluster API's own specs. SPECS picks a suite, such as "capx", and SPECS_FLAGS is Ginkgo's, such as "--focus QuickStart".
specs:
	ARTIFACTS=artifacts $(GINKGO) --procs=4 --keep-going $(SPECS_FLAGS) -r ./examples/specs/$(SPECS)

lint: $(GOLANGCI_LINT) $(ACTIONLINT)
	$(GO) build ./...
	$(GO) vet ./...
	go test ./compat -count=1 -run TestGoAPIIsCompatible
	$(GOLANGCI_LINT) run
	$(GO) -C examples/gcp vet ./...
	cd examples/gcp && $(if $(findstring /,$(GOLANGCI_LINT)),$(abspath $(GOLANGCI_LINT)),$(GOLANGCI_LINT)) run
	$(ACTIONLINT)

bin/golangci-lint-%/golangci-lint:
	GOBIN=$(abspath $(@D)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$*

bin/actionlint-%/actionlint:
	GOBIN=$(abspath $(@D)) go install github.com/rhysd/actionlint/cmd/actionlint@$*

docs:
	go test ./harness -run Reference -update

# Makes the saved records of the unit tests again, on a CAPV that breaks every standing rule.
records:
	$(GINKGO) -v --label-filter=rules ./e2e -- -records=$(CURDIR)/harness/testdata/records

# BENCH_FLAGS picks rows and rounds, such as "-rows start,reuse -rounds 5"; "-h" lists them.
bench: build
	go build -ldflags='-s -w' -o bin/bench ./bench
	bin/bench $(BENCH_FLAGS)

# MUTANTS_FLAGS picks the sample, such as "-only ^capx/ -sample 10"; "-h" lists them.
mutants: build
	go build -o bin/mutants ./hack/mutants
	bin/mutants $(MUTANTS_FLAGS)

# PLATFORMS picks some, such as "linux/amd64 darwin/arm64", and VERSION names the release.
dist:
	hack/dist.sh

# Takes the archive that make dist made for Linux. BASE_IMAGE names a mirror of the base, or another image with Go.
# Only BuildKit sets TARGETARCH by itself.
IMAGE ?= simctl
image:
	docker build -f hack/Dockerfile -t $(IMAGE) --build-arg TARGETARCH=$$(docker version -f '{{.Server.Arch}}') $(if $(BASE_IMAGE),--build-arg BASE_IMAGE=$(BASE_IMAGE)) dist

clean:
	rm -rf bin dist artifacts examples/specs/*/artifacts
