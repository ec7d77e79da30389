PYTHON ?= python3
BIN := .venv/bin
# Cluster tests mostly wait, so two cores carry more than two workers.
API_WORKERS ?= 3
E2E_WORKERS ?= 5
CONTAINER_TOOL ?= $(if $(shell command -v docker),docker,podman)
KUBECTL ?= kubectl
# What `make deploy` builds for, such as linux/amd64,linux/arm64. Empty asks the nodes.
PLATFORMS ?=
OLDEST_KUBERNETES := 1.31
# The tests start the operator hundreds of times, and pip leaves compiling to the first.
unexport PYTHONDONTWRITEBYTECODE

VERSION := $(shell sed -n 's/^__version__ = "\(.*\)"/\1/p' nginx_installer/__init__.py)
# A colon before the last slash is a registry's port, not a tag.
TAGGED_IMAGE = $(IMAGE)$(if $(findstring :,$(notdir $(IMAGE))),,:$(VERSION))

.PHONY: test test-nodes test-e2e-exclusive test-api-exclusive test-without-cluster test-oldest check lint generate docs demo bench deploy

test: lint
	nice -n 19 $(BIN)/python -m tests.harness prepare & \
	$(BIN)/python -m pytest --numprocesses $(API_WORKERS) --maxschedchunk 1 tests/api -m 'not exclusive'; \
	status=$$?; wait; exit $$status
	$(BIN)/python -m pytest --numprocesses $(E2E_WORKERS) --maxschedchunk 1 tests/e2e -m 'not exclusive'
	$(MAKE) test-nodes
	$(MAKE) --jobs 3 --output-sync test-e2e-exclusive test-api-exclusive test-without-cluster test-oldest

# Three nodes need both cores, so nothing runs beside this.
test-nodes: .venv/installed
	$(BIN)/python -m pytest tests/nodes

# These take turns on their tier's cluster and mostly wait, which leaves the cores to test-without-cluster.
# With three jobs, test-oldest starts when one of the others ends, so at most two clusters boot at once.
test-e2e-exclusive test-api-exclusive: test-%-exclusive: .venv/installed
	$(BIN)/python -m pytest tests/$* -m exclusive

test-without-cluster: .venv/installed
	$(BIN)/python -m pytest --numprocesses 2 --maxschedchunk 1 --ignore tests/api --ignore tests/e2e --ignore tests/nodes

# Applies the CRD to the oldest Kubernetes that we support, whose API server also has to enforce its rules.
test-oldest: .venv/installed
	$(BIN)/python -m pytest --kubernetes $(OLDEST_KUBERNETES) tests/api/test_kubernetes_version.py tests/api/test_validation.py \
		tests/api/test_backups.py::test_a_restore_cannot_change

# All that needs no cluster.
check: lint
	$(BIN)/python -m pytest --numprocesses $(API_WORKERS) tests/unit tests/nginx

lint: .venv/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/mypy templates/scripts
	$(BIN)/lint-imports
	$(BIN)/shellcheck templates/scripts/*.sh tools/*.sh

generate: .venv/installed
	$(BIN)/python -m tools.generate

# The manual as a site with search, in build/manual.
docs: .venv/installed
	$(BIN)/python -m mkdocs build

demo: .venv/installed
	@$(BIN)/python -m tests.harness.demo $(if $(filter-out 0,$(KEEP)),--keep)

# Takes about half an hour on a quiet machine. BENCH=--help lists the options.
bench: .venv/installed
	$(BIN)/python -m bench $(BENCH)

# Acts on your current kubectl context. The tag may be an old one, so the pod restarts and pulls.
deploy:
	$(if $(IMAGE),,$(error Name an image that you can push and your cluster can pull: make deploy IMAGE=registry/name[:tag]))
	CONTAINER_TOOL='$(CONTAINER_TOOL)' KUBECTL='$(KUBECTL)' PLATFORMS='$(PLATFORMS)' sh tools/push_image.sh $(TAGGED_IMAGE)
	sed 's|localhost:5000/nginx-installer:$(VERSION)|$(TAGGED_IMAGE)|; s|imagePullPolicy: IfNotPresent|imagePullPolicy: Always|' deploy/install.yaml | $(KUBECTL) apply --server-side --filename -
	$(KUBECTL) --namespace nginx-installer rollout restart deployment/nginx-installer
	$(KUBECTL) --namespace nginx-installer rollout status deployment/nginx-installer --timeout 5m

.venv/installed: requirements.txt pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -I -m venv .venv
	$(BIN)/pip install --quiet --no-compile --requirement requirements.txt --editable '.[dev]'
	touch $@
