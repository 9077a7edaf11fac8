SETUP   := bash tools/setup.sh
ON      := bash tools/on-driver.sh
# DRIVERS: any of lavapipe, lavapipe26, swiftshader and system.
DRIVERS ?= lavapipe swiftshader
SUITE   ?= tools/bench/suites/gpu.txt
# On a machine without Go, set VKT to a vkt that was built elsewhere.
VKT     ?= build/vkt
PYTHON  ?= python3
OUT     ?= build
RELEASE  = vktensor-$(shell go env GOOS)-$(shell go env GOARCH)

.PHONY: demo test test-shipped test-race test-binary plans soak bench bench-go shaders check-shaders check-api lint dist check-install build/vkt

demo:
	@$(SETUP) driver
	go run ./tools/demo

test:
	@set -e; for driver in $(DRIVERS); do \
		$(ON) $$driver go test -count=1 -timeout 60m ./...; \
		$(ON) $$driver go test -count=1 -v -run KernelCoverage ./tests; \
	done

# The matrix kernels with the tiles that GPUs get. lavapipe takes minutes to compile them.
test-shipped:
	@$(ON) lavapipe26 go test -count=1 -timeout 60m -v -run AsShipped ./tests -shipped

# The runtime's tests under the race detector, and then every kind of driver call with the collector looping.
test-race:
	@$(ON) lavapipe go test -count=1 -race -run 'Goroutine|Close|Order|Waiters|Compiling|AtEveryCall|Survives|Transfers|Service' ./tests ./examples/search
	@$(ON) lavapipe go test -count=1 -timeout 60m ./tests -gc -run 'Property|Program|Own|Transfers|Cache|AtEveryCall|Goroutines'

test-binary:
	go test -c -o build/conformance ./tests

# Writes the plans of some thousand calls for each known device, and records their digests.
plans:
	@mkdir -p $(OUT)/plans
	@$(ON) lavapipe go test -count=1 -run AsRecorded ./tests -plans $(abspath $(OUT)/plans)

soak:
	@VKT_VALIDATE=0 $(ON) system go test -count=1 -timeout 60m -v -run TestSoak ./tests -soak 1000000

build/vkt:
	go build -o $@ ./tools/vkt

# PyTorch and then vktensor, on the same card.
bench: $(VKT)
	@mkdir -p $(OUT)
	$(PYTHON) tools/peer.py $(SUITE) > $(OUT)/peer.json
	$(VKT) bench $(SUITE) --peer $(OUT)/peer.json --chart $(OUT)/performance.svg

bench-go:
	VKT_VALIDATE=0 go test -run '^$$' -bench . ./tests

shaders check-shaders:
	@$(SETUP) glslang
	go run ./tools/shaderbuild -tools "$$($(SETUP) --path glslang)/bin" $(if $(filter check-%,$@),-check)

check-api:
	@bash tools/check-api.sh

lint:
	@$(SETUP) lint
	go vet ./...
	"$$($(SETUP) --path lint)/bin/golangci-lint" run --timeout 20m ./...

dist:
	rm -rf dist && mkdir -p dist/$(RELEASE)
	go build -trimpath -ldflags=-s -o dist/$(RELEASE)/vkt ./tools/vkt
	cp -r README.md LICENSE docs engine/glsl/vktensor_v1.glsl dist/$(RELEASE)
	tar -czf dist/$(RELEASE).tar.gz -C dist $(RELEASE)

check-install: dist
	@$(ON) lavapipe bash tools/check-install.sh
