# SPDX-License-Identifier: GPL-2.0
# "make help" lists the targets. The module's own rules are in Kbuild.

export KSRC
MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
# Each step already uses every core, and several call apt.
.NOTPARALLEL:

venv = $(shell bash -c '. scripts/lib.sh; echo "$$cache"' bash)/venv/bin

quick_tests := tests/host tests/guest tests/observer tests/model tests/safety \
	--ignore tests/safety/test_torture.py

ifdef KDIR
all:
	$(MAKE) -C $(KDIR) M=$(CURDIR) modules
else
all: guest-release ## the kernel, the module and the tools; with KDIR=, just the module
endif

help:
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 14

demo: guest-release ## a tiered-memory load with the policy off and on
	@$(venv)/python scripts/bench/demo.py

test: test-deps lint unit ## linters, unit tests and guest tests; TESTS= picks some
	$(venv)/pytest $(or $(TESTS),$(quick_tests))

tools: ## the probes, the daemon and the command line, with no kernel build
	@scripts/deps tools
	@$(MAKE) -C userspace
	@$(MAKE) -C userspace/selftest

install uninstall: ## the tools; honours PREFIX and DESTDIR
	@$(MAKE) -C userspace $@
	@$(MAKE) -C userspace/selftest $@

patches: ## turn edits in the kernel tree back into kmod/patches/
	@scripts/tree export

bench: bench-deps guest-stock guest-release ## compare with stock; SCENARIO= picks some
	$(venv)/python scripts/bench/bench.py $(SCENARIO)

bench-here: bench-deps tools loads ## the same on this machine, which must run the series
	$(if $(filter 0,$(shell id -u)),,sudo) $(venv)/python scripts/bench/bench.py --here $(SCENARIO)

mutate: guest-mutant ## remove each safety guard in turn, and see its test fail
	@scripts/deps test guest python-test
	$(venv)/pytest tests/mutants

torture: test-deps ## the torture under each LRU, topology and policy
	$(venv)/pytest tests/safety/test_torture.py

soak: test-deps ## the long torture run, on the debug kernel
	tests/safety/soak

outside: test-deps guest-stock ## tests that others wrote, on stock and with the module
	tests/safety/outside

configs: ## compile the series in other configurations
	@scripts/configs

lint: guest-release
	@scripts/deps test guest python-test
	@scripts/lint

unit:
	@scripts/deps test guest python-test
	@mkdir -p build
	$(CC) -Wall -Werror -o build/test_policy tests/unit/test_policy.c -lcmocka
	build/test_policy

bench-deps:
	@scripts/deps bench guest python python-bench

test-deps: bench-deps guest-release guest-debug
	@scripts/deps test tools-test safety
	@$(MAKE) -C userspace test-deps
	@$(MAKE) -C tests/safety

loads:
	@scripts/deps guest python
	@$(MAKE) -C tests/loads

# Everything that a guest with this kernel needs.
guest-debian-%: tools loads
	@scripts/bpftool
	@scripts/debian-kernel $*

guest-%: tools loads
	@scripts/bpftool
	@scripts/module $*
	@[ $* = stock ] || [ $* != release -a -e tlbhush.ko ] || cp -p build/$*/tlbhush.ko .

clean: ## leaves the kernels in the cache
	rm -rf build dist *.ko *.mod *.mod.c *.o .*.o .*.cmd kmod/*.o kmod/.*.cmd
	rm -f Module.symvers modules.order

.PHONY: all help demo test tools patches bench bench-here mutate configs lint unit
.PHONY: install uninstall torture soak outside bench-deps test-deps loads clean
