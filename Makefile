SETUP   := bash $(CURDIR)/tools/setup.sh
ON      := bash tools/on-driver.sh
LINT    = "$$($(SETUP) --path lint)/bin/golangci-lint" run --timeout 20m
on_standin = bash $(CURDIR)/tools/standins/run.sh $(1)
# DRIVERS: any of lavapipe, lavapipe26, swiftshader and system.
DRIVERS ?= lavapipe swiftshader
SUITE   ?= tools/bench/suites/drawn.txt
# On a machine without Go, set VKT and FIT to programs that were built elsewhere.
VKT     ?= build/vkt
FIT     ?= build/fit
PYTHON  ?= python3
OUT     ?= build
PLATFORMS = linux-amd64 linux-arm64 windows-amd64 windows-arm64 darwin-amd64 darwin-arm64
STANDINS  = arm64 wine subgroups-4 subgroups-16 minimum-limits
# PIPELINES: how many of each default kernel test-amd, test-intel and test-metal compile. Some have many hundreds.
PIPELINES ?= 2

.PHONY: demo test test-shipped test-bounds test-race test-standins test-amd test-intel test-metal test-binary plans soak bench bench-go timings fit shaders check-shaders binding check-binding check-api lint dist check-install check-elsewhere build/vkt build/fit

demo:
	@$(SETUP) driver
	go run ./tools/demo

# A CPU driver compiles on one core, so each has a target of its own, for make --jobs.
test: $(DRIVERS:%=test-on-%)

# lavapipe 26 takes half as long again to compile if LLVM optimises. The older one still does.
test-on-lavapipe26: export GALLIVM_PERF = nopt
# Only the first driver checks the recorded plans, which are the same on all, and a sum that takes SwiftShader a minute.
test-on-%:
	@$(ON) $* go test -count=1 -timeout 60m $(if $(filter $*,$(firstword $(DRIVERS))),,-skip 'AsRecorded|Beyond64Bits') ./...
	@$(ON) $* go -C examples/embed test -count=1 .
	@$(ON) $* go test -count=1 -v -run KernelCoverage ./tests

# The matrix kernels with the tiles that GPUs get. lavapipe takes minutes to compile them, and longer if LLVM optimises.
# LEFT_OUT: a pattern for the names of tiles to pass over.
test-shipped: export GALLIVM_PERF = nopt
test-shipped:
	@$(ON) lavapipe26 go test -count=1 -timeout 60m -v -run AsShipped $(if $(LEFT_OUT),-skip 'AsShipped/$(LEFT_OUT)') ./tests -shipped

# Some kernels run without the driver's bounds checks, so the layer checks each of their accesses here.
# On lavapipe it crashes, or takes one dispatch's descriptors for another's.
test-bounds: export VK_KHRONOS_VALIDATION_GPUAV_ENABLE = true
test-bounds: export VK_KHRONOS_VALIDATION_GPUAV_SHADER_SANITIZER = false
test-bounds: export VK_KHRONOS_VALIDATION_GPUAV_POST_PROCESS_DESCRIPTOR_INDEXING = false
test-bounds: export VK_KHRONOS_VALIDATION_MESSAGE_ID_FILTER = WARNING-Setting-Limit-Adjusted,VALIDATION-SETTINGS
test-bounds:
	@$(ON) swiftshader go test -count=1 ./tests -run 'Sheets|Boxes|Span|Shallow|AroundItsEdges|Thin|Interleaved|WideStores|EveryElementwise|AttentionKernel|Blocks(By|Broadcast)'

# The runtime's tests under the race detector, and then every kind of driver call with the collector looping.
test-race:
	@$(ON) lavapipe go test -count=1 -race -run 'Goroutine|Close|Order|Waiters|Compiling|AtEveryCall|Survives|Transfers|Service' ./tests ./examples/search
	@CGO_ENABLED=0 $(ON) lavapipe go test -count=1 -timeout 60m ./tests -gc -run '(MatMul|Elementwise|Rows|TopK|Expression)Property|Program|Own|Transfers|Cache|AtEveryCall|Goroutines'

# Part of the suite, built without cgo, on stand-ins for other platforms and GPUs.
test-standins: $(STANDINS:%=standin-%)

# standin-% runs these. Emulated, each pipeline takes seconds to compile.
BRIEF_TESTS = AtEveryCall|TransfersLarger|Timings|OwnKernelInAProgram|Mul5DBy1D|MatMul5DBy2D
standin-%: TESTS = $(BRIEF_TESTS)|KernelCoverage|MatMulProperty|RowsProperty|SumProperty|BestProperty|ElementwiseProperty|ExpressionProperty|EveryTiling|SmallHeap|AttentionKernelAround|BlocksByOneRow
standin-arm64: TESTS = $(BRIEF_TESTS)
standin-arm64: export GOARCH = arm64
standin-wine: export GOOS = windows
standin-%:
	CGO_ENABLED=0 go test -count=1 -p 1 -exec "$(call on_standin,$*)" ./vk/...
	CGO_ENABLED=0 go test -count=1 -timeout 30m -exec "$(call on_standin,$*)" -run '$(TESTS)' ./tests -rapid.checks 8

# The default kernels through those vendors' real compilers, which must spill nothing. The layer checks each.
test-amd: spills-amd-navi21 spills-amd-navi31
test-intel: spills-intel-tgl spills-intel-dg2 spills-intel-mtl spills-intel-lnl

spills-%:
	CGO_ENABLED=0 go test -count=1 -timeout 60m -exec "$(call on_standin,$*)" -tags compilers -v -run DoNotSpill ./tests -pipelines $(PIPELINES)

# MoltenVK's translator, on the kernels as that driver is given them.
test-metal:
	@$(SETUP) spirv-cross
	@$(ON) lavapipe go test -count=1 -tags compilers -v -run Metal ./tests -pipelines $(PIPELINES)

test-binary:
	CGO_ENABLED=0 go test -c -o build/conformance ./tests

# Writes the plans of some thousand calls for each known device, and records their digests.
plans:
	@mkdir -p $(OUT)/plans
	@$(ON) lavapipe go test -count=1 -run AsRecorded ./tests -plans $(abspath $(OUT)/plans)

soak:
	@VKT_VALIDATE=0 $(ON) system go test -count=1 -timeout 60m -v -run TestSoak ./tests -soak 1000000

build/vkt build/fit:
	CGO_ENABLED=0 go build -o $@ ./tools/$(@F)

# PyTorch and then vktensor, on the same card.
bench: $(VKT)
	@mkdir -p $(OUT)
	$(PYTHON) tools/peer.py $(SUITE) > $(OUT)/peer.json
	$(VKT) bench $(SUITE) --peer $(OUT)/peer.json --chart $(OUT)/performance.svg

# The cost model's measurements, on a GPU, and then its coefficients, anywhere.
timings: $(FIT)
	@mkdir -p $(OUT)
	for seed in 1 2; do $(PYTHON) tools/draw.py $$seed > $(OUT)/drawn-$$seed.txt; done
	for seed in 1 2 3 4; do $(PYTHON) tools/draw.py $$seed wild > $(OUT)/drawn-wild-$$seed.txt; done
	for seed in 1 2; do $(PYTHON) tools/draw.py $$seed rest > $(OUT)/drawn-rest-$$seed.txt; done
	$(FIT) measure $(OUT)/drawn-*.txt > $(OUT)/timings.json

fit:
	go run ./tools/fit solve $(OUT)/timings.json > $(OUT)/fitted_gen.txt
	mv $(OUT)/fitted_gen.txt internal/cost/fitted_gen.go

bench-go:
	CGO_ENABLED=0 VKT_VALIDATE=0 MESA_SHADER_CACHE_DISABLE=true __GL_SHADER_DISK_CACHE=0 go test -run '^$$' -bench . ./tests

shaders check-shaders:
	@$(SETUP) glslang
	go run ./tools/shaderbuild -tools "$$($(SETUP) --path glslang)/bin" $(if $(filter check-%,$@),-check)

# The check also compares each struct and constant with the C headers. Built with -trimpath, it must be told where Go is.
binding check-binding:
	@$(SETUP) headers
	GOROOT="$$(go env GOROOT)" go run ./tools/vkgen -headers "$$($(SETUP) --path headers)" $(if $(filter check-%,$@),-check)

check-api:
	@bash tools/check-api.sh

lint:
	@$(SETUP) lint
	go vet -tags compilers ./...
	go -C examples/embed vet .
	$(LINT) ./...
	cd examples/embed && $(LINT) .
	GOOS=windows $(LINT) ./vk/api
	GOARCH=386 $(LINT) ./vk/api ./engine

dist: $(PLATFORMS:%=dist-%)

dist-%:
	@$(if $(filter windows-%,$*),$(SETUP) zip)
	rm -rf dist/vktensor-$** && mkdir -p dist/vktensor-$*
	CGO_ENABLED=0 GOOS=$(word 1,$(subst -, ,$*)) GOARCH=$(word 2,$(subst -, ,$*)) go build -trimpath -ldflags=-s -o dist/vktensor-$*/ ./tools/vkt
	cp -r README.md CHANGELOG.md LICENSE docs engine/glsl/vktensor_v1.glsl dist/vktensor-$*
	cd dist && $(if $(filter windows-%,$*),zip -qr vktensor-$*.zip,tar -czf vktensor-$*.tar.gz) vktensor-$*

# On any other platform everything compiles, and Open says why it cannot. An x86-64 machine can run this one.
check-elsewhere:
	CGO_ENABLED=0 GOARCH=386 go build ./...
	CGO_ENABLED=0 GOARCH=386 go test -count=1 -v -run Unsupported ./engine

check-install: dist
	@$(ON) lavapipe bash tools/check-install.sh
