# `make build`, `make demo` and `make test` need only Go. The other targets install their pinned tools into CACHE.
CACHE    := $(or $(DAYCLOSE_CACHE),$(HOME)/.cache/dayclose)
VERSION  ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
PGO      ?= cmd/dayclose/cpu.pgo
GO_BUILD  = CGO_ENABLED=0 go build -trimpath -pgo=$(PGO) -ldflags '-s -w -X main.version=$(VERSION)'
DIST     ?= dist
PACKAGES ?= ./...
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

GOLANGCI_VERSION := 2.16.0
GOLANGCI := $(CACHE)/golangci-lint-$(GOLANGCI_VERSION)
VENV     := $(CACHE)/dev-python-$(firstword $(shell cksum requirements-dev.txt))
PYTHON_FILES = $(shell find . -name '*.py' -not -path './.*' -not -path './out/*')

# The product has no cgo, and one setting lets the tests and the linters share Go's build cache.
export CGO_ENABLED := 0

.PHONY: build demo test test-real lint lint-go lint-python tools bench profile dist clean

build:
	$(GO_BUILD) -o bin/dayclose ./cmd/dayclose

demo: build
	bin/dayclose fuse --date 2019-07-31 --tz Asia/Shanghai --schema testdata/demo/loan.sql \
	    --offline testdata/demo/ods/loan --realtime testdata/demo/binlog/loan --out out/demo/loan

test:
	go test $(PACKAGES)

test-real:
	realtest/setup.sh
	$(if $(shell find realtest -name '*.go'),go test -tags real -count=1 -timeout 15m ./realtest/...)

lint: lint-go lint-python

lint-go: $(GOLANGCI)/installed
	go vet -tags real $(PACKAGES)
	$(GOLANGCI)/bin/golangci-lint run $(PACKAGES)

# mypy takes one folder at a time, since scripts in different folders may share a name.
lint-python: $(VENV)/installed
	$(VENV)/bin/ruff check --no-cache .
	for dir in $(sort $(dir $(PYTHON_FILES))); do $(VENV)/bin/mypy --cache-dir .cache/mypy $$dir*.py || exit; done

tools: $(GOLANGCI)/installed $(VENV)/installed

$(GOLANGCI)/installed:
	scripts/install-tool.sh golangci-lint $(GOLANGCI_VERSION) $(GOLANGCI)

$(VENV)/installed:
	scripts/install-tool.sh venv requirements-dev.txt $(VENV)

# For example: make bench BENCH='raw zip --runs 5'. BENCH=--help lists the cases.
bench: build $(VENV)/installed
	$(VENV)/bin/python bench/run.py $(BENCH)

# Renews the profile that guides the compiler. It is not named default.pgo, since tests would then compile everything twice.
profile: build $(VENV)/installed
	dir=$$(mktemp -d) && for case in raw parquet zip asof-increments compare run csv canal gzip disagree; do \
	    $(VENV)/bin/python bench/run.py $$case --only dayclose --runs 1 --flags="--cpu-profile $$dir/$$case.cpu" || exit; \
	done && go tool pprof -proto bin/dayclose $$dir/*.cpu >cmd/dayclose/cpu.pgo && rm -r $$dir

dist:
	rm -f $(DIST)/dayclose-*
	for platform in $(PLATFORMS); do \
	    os=$${platform%/*} arch=$${platform#*/}; \
	    GOOS=$$os GOARCH=$$arch $(GO_BUILD) -o $(DIST)/dayclose-$$os-$$arch ./cmd/dayclose || exit; \
	done
	cd $(DIST) && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) dayclose-* >SHA256SUMS

clean:
	rm -rf bin dist out .cache
