# `make run` and `make test` need only Go. Other targets build their pinned tools into .bin on first use.

BIN := $(CURDIR)/.bin
GENERATED := gen internal/api/openapi/protos.binpb client/python/src/writ/v1 client/typescript/src/gen client/java/gen
FUZZTIME ?= 1m
FLOWS ?= 10000
SEED ?= 1
RACE ?= ./...
CERBOS = @cerbos/cerbos-linux-$(if $(filter aarch64,$(shell uname -m)),arm64,x64)@0.55.0
VERSION ?= $(shell git describe --tags --always --dirty)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
# Property tests take this seed, so that a failure can be repeated.
export RAPID_SEED ?= 1
# golangci-lint caches findings with their absolute paths, and reads those files to apply nolint and to spot
# generated code. A cache that was filled at another path therefore reports what it should leave out.
export GOLANGCI_LINT_CACHE := $(BIN)/lint-cache$(CURDIR)

.PHONY: run build test race cross test-all test-clients test-hosts test-replicas test-upgrade lint lint-go lint-others generate check-generated baseline fuzz load bench bench-store soak dist

run: build
	@.bin/writ serve --examples --record-refusals

build:
	go build -o .bin/writ ./server/cmd/writ

# `make lint` runs vet.
test:
	go test -vet=off ./...

race:
	go test -race -vet=off -timeout 30m $(RACE)

# Nothing runs these builds, so they are not optimised. VET=1 also finds a test that only Linux could compile.
cross:
	@for platform in darwin/arm64 windows/amd64; do \
		export CGO_ENABLED=0 GOOS=$${platform%/*} GOARCH=$${platform#*/}; \
		echo $$platform; \
		go build -gcflags='all=-N -l -dwarf=false' -o /dev/null ./server/cmd/writ $(if $(VET),&& go vet ./...) || exit 1; \
	done

test-all: test-clients
	$(MAKE) -C internal/test/e2e test

test-clients: build .bin/buf
	$(MAKE) -C client/python test
	$(MAKE) -C client/typescript test
	$(MAKE) -C client/java test

# An upgrade beside a running server of the first release. It needs PostgreSQL.
test-upgrade: .bin/writ-a33e23a
	go test -vet=off -tags postgres,upgrade ./server -run Upgrade -first-release $(CURDIR)/$<

# The console's browser tests through an HTTPS proxy, over two replicas. It needs nginx, openssl and PostgreSQL.
test-replicas:
	$(MAKE) -C internal/test/e2e test-replicas

# The hook in Claude Code, Codex and Gemini CLI. See docs/hosts.md.
test-hosts:
	$(MAKE) -C internal/test/hosts test

lint: lint-go lint-others

# The second line is for the one file that the tag leaves out. A tag in GOFLAGS lets it use the first line's cache.
lint-go: .bin/golangci-lint
	GOFLAGS="$$(go env GOFLAGS) -tags=postgres,programs,shells,upgrade" .bin/golangci-lint run
	.bin/golangci-lint run ./internal/store/storetest
	cd internal/tools/bench && $(BIN)/golangci-lint run
	go mod tidy -diff

lint-others: .bin/buf
	.bin/buf lint
	.bin/buf format --diff --exit-code
	.bin/buf breaking --against proto/baseline.binpb
	$(MAKE) -C client/python lint
	$(MAKE) -C client/typescript lint
	$(MAKE) -C internal/test/e2e lint

generate: .bin/buf
	.bin/buf generate
	.bin/buf build --as-file-descriptor-set --exclude-imports -o internal/api/openapi/protos.binpb
	$(MAKE) -C client/python generate
	$(MAKE) -C client/typescript generate
	$(MAKE) -C client/java generate

check-generated: generate
	@stale=$$(git status --porcelain -- $(GENERATED)); test -z "$$stale" || { echo "Stale; run make generate and commit:"; echo "$$stale"; exit 1; }

# Records the protos as released. `make lint` refuses a change that would break them.
baseline: .bin/buf
	.bin/buf breaking --against proto/baseline.binpb
	.bin/buf build --exclude-source-info -o proto/baseline.binpb

fuzz:
	@git grep -Eo '^func Fuzz\w+' -- '*_test.go' | while IFS=': ' read -r file _ name; do \
		go test -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) "./$$(dirname $$file)" || exit 1; \
	done

# The part of `make bench` that needs no peer. It needs Linux.
load: build .bin/ghz
	@go build -C internal/tools/bench -o $(BIN)/ .
	@.bin/bench -only overhead $(BENCH)

# BENCH takes the harness's flags, such as -only overhead -rounds 3. It needs Linux, npm and PostgreSQL.
bench: .bin/ghz .bin/opa .bin/cerbos .bin/writ-a33e23a
	@$(MAKE) --silent build
	@go build -C internal/tools/bench -o $(BIN)/ . ./inprocess
	@.bin/bench $(BENCH)

# The parts of `make bench` that measure the store. They need Linux and PostgreSQL.
bench-store: .bin/writ-a33e23a
	@$(MAKE) --silent build
	@go build -C internal/tools/bench -o $(BIN)/ .
	@.bin/bench -only distance,budgets,listing,waiters $(BENCH)

soak:
	go test -tags postgres -count 1 -timeout 0 -v ./internal/test/faults -flows $(FLOWS) -seed $(SEED)

dist:
	$(if $(VERSION),,$(error This is not a git checkout, so give VERSION))
	rm -rf dist
	@for platform in $(PLATFORMS); do \
		export CGO_ENABLED=0 GOOS=$${platform%/*} GOARCH=$${platform#*/}; \
		file=dist/writ-$$GOOS-$$GOARCH$$(go env GOEXE); \
		echo $$file; \
		go build -trimpath -ldflags "-s -w -X $$(go list -m)/internal/platform/version.stamp=$(VERSION)" -o $$file ./server/cmd/writ || exit 1; \
	done
	cd dist && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) writ-* > SHA256SUMS

.bin/buf: internal/tools/buf/go.mod
	go build -C $(<D) -o $(BIN)/ tool

.bin/golangci-lint: internal/tools/lint/go.mod
	go build -C $(<D) -o $(BIN)/ tool

.bin/ghz .bin/grpcurl: internal/tools/load/go.mod
	go build -C $(<D) -o $(BIN)/ tool

.bin/opa: internal/tools/bench/go.mod
	go build -C $(<D) -o $(BIN)/ tool

# The first release, which the benchmark and the upgrade test run. A shallow clone lacks its commit.
.bin/writ-a33e23a:
	rm -rf $@.src && mkdir -p $@.src
	git archive -o $@.src/source.tar a33e23a
	cd $@.src && tar -xf source.tar && go build -buildvcs=false -o $(CURDIR)/$@ ./server/cmd/writ
	rm -r $@.src

.bin/cerbos:
	mkdir -p $@.new
	cd $@.new && tar -xzf "$$(npm pack --silent $(CERBOS))" && install package/cerbos-linux-* ../cerbos
	rm -r $@.new
