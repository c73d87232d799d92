# Programs that scripts/tools.ts installs take the place of any others on PATH.
export PATH := $(CURDIR)/.tools/bin:$(CURDIR)/node_modules/.bin:$(PATH)

BIN := node_modules/.bin
DEPS := node_modules/.package-lock.json
BINDATA := node out/bindata.js
BASE ?= HEAD

.PHONY: help build bindata check report demo run-operator image e2e-kind test-tools test soak bench lint format generated kube-schemas clean

help: ## list the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-14s%s\n", $$1, $$2 }' Makefile

$(DEPS): package-lock.json
	npm ci --ignore-scripts
	@touch $@

build: $(DEPS) ## bundle the program to out/bindata.js
	@$(BIN)/tsx scripts/build.ts

bindata: build ## generate the payload of the example operators
	@$(BIN)/tsx scripts/tools.ts generate
	$(BINDATA) generate

check: build ## fail if the checked-in payload is stale
	@$(BIN)/tsx scripts/tools.ts generate
	$(BINDATA) generate --check

report: build ## compare the payload with BASE, and write the report to out/
	$(BINDATA) report --base '$(BASE)' --output out

demo: bindata ## install the examples on a throwaway local cluster; KEEP=1 leaves it running
	@$(BIN)/tsx scripts/tools.ts cluster
	@$(BIN)/tsx scripts/demo.ts $(if $(KEEP),--keep)

run-operator: build ## run the controller against the current kubeconfig
	$(BINDATA) controller --payload bindata --bootstrap

image: bindata ## build the controller image, named as in bindata/install or as IMAGE
	@$(BIN)/tsx scripts/image.ts '$(IMAGE)'

e2e-kind: build ## install the image on kind, with real cert-manager (needs a container engine)
	@$(BIN)/tsx scripts/tools.ts kind
	@$(BIN)/tsx scripts/e2e-kind.ts

test-tools: $(DEPS) ## install the programs that the tests need
	@$(BIN)/tsx scripts/tools.ts test

test: build test-tools ## run all tests, or those in TESTS
	$(BIN)/vitest run $(TESTS)

soak: build test-tools ## run all tests, or those in TESTS, with their long sets
	BINDATA_SOAK=1 $(BIN)/vitest run $(TESTS)

bench: build ## time bindata against kustomize, kubectl, yq and crane; BENCH and ROUNDS narrow it
	@$(BIN)/tsx scripts/tools.ts bench
	@$(BIN)/tsx scripts/bench/main.ts $(BENCH) $(if $(ROUNDS),--rounds '$(ROUNDS)')

lint: $(DEPS) ## check style, formatting, types and generated files
	$(BIN)/oxlint --type-aware
	$(BIN)/oxfmt --check
	$(BIN)/tsc
	$(BIN)/tsx scripts/types.ts --check

format: $(DEPS) ## format the code
	$(BIN)/oxfmt

generated: $(DEPS) ## rewrite what is generated from schemas/ and scripts/layers.ts
	$(BIN)/tsx scripts/types.ts

kube-schemas: test-tools ## rewrite Kubernetes' own schemas from the local API server's OpenAPI
	$(BIN)/tsx scripts/kube-schemas.ts

clean: ## remove build output and installed tools
	rm -rf out .tools node_modules
