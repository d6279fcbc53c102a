# SPDX-License-Identifier: GPL-2.0
# "make help" lists the targets. The module's own rules are in Kbuild.

export KSRC
MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
# Each step already uses every core, and several call apt.
.NOTPARALLEL:

cache = $(shell bash -c '. scripts/lib.sh; echo "$$cache"' bash)
venv = $(cache)/venv/bin

as_root = $(if $(filter 0,$(shell id -u)),,sudo --preserve-env=HOME,TLBHUSH_CACHE,XDG_CACHE_HOME)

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
ifdef TESTS
	$(venv)/pytest $(TESTS)
else
	tests/run $(venv)/pytest
endif

test-long: test-deps ## the guest tests that "make test" has no time for
	$(venv)/pytest -m long tests/guest tests/observer

tools: ## the probes, the daemon and the command line, with no kernel build
	@scripts/deps tools
	@$(MAKE) -C userspace
	@$(MAKE) -C userspace/selftest

install uninstall: ## the tools; honours PREFIX and DESTDIR
	@$(MAKE) -C userspace $@
	@$(MAKE) -C userspace/selftest $@

deb: ## the tools' and the module's Debian packages, in dist/
	@scripts/deb

kernel-deb: ## image and header packages of the patched kernel, from CONFIG=
	@scripts/kernel-deb "$(CONFIG:~/%=$(HOME)/%)"

patches: ## turn edits in the kernel tree back into kmod/patches/
	@scripts/tree export

bench: bench-deps guest-stock guest-release ## compare with stock; SCENARIO= picks some
	$(venv)/python scripts/bench/bench.py $(SCENARIO)

bench-here: bench-deps tools loads ## the same on this machine, which must run the series
	$(as_root) $(venv)/python scripts/bench/bench.py --here $(SCENARIO)

mutate: guest-mutant ## remove each safety guard in turn, and see its test fail
	@scripts/deps test guest python-test
	$(venv)/pytest tests/mutants

soak: test-deps guest-kasan ## the long torture run, and a shorter one with KASAN
	@$(MAKE) -C tests/safety FLAVOURS='debug kasan'
	$(venv)/python tests/safety/soak
	$(venv)/python tests/safety/soak --kernel kasan

outside: test-deps guest-stock ## tests that others wrote, on stock and with the module
	$(venv)/python tests/safety/outside

test-install: deb loads ## the packages and the README, on a clean Debian 12; PARTS= picks some
	@scripts/deps install kernel-deb
	@scripts/kernel-deb "$$(scripts/kernel release)/.config" build/install
	$(as_root) tests/install/run $(PARTS)

configs: ## compile the series in other configurations
	@scripts/configs

lint: guest-release
	@scripts/deps test guest python-test
	@scripts/lint

# Debian 12 has no actionlint.
actionlint: ## check the GitHub workflow; needs micromamba
	@[ -x $(cache)/actionlint/bin/actionlint ] || \
		micromamba create -qy -p $(cache)/actionlint -c conda-forge actionlint
	$(cache)/actionlint/bin/actionlint

unit:
	@scripts/deps test guest python-test
	@$(MAKE) -C tests/unit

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
.PHONY: install uninstall soak outside bench-deps test-deps loads clean
.PHONY: deb kernel-deb test-install test-long actionlint
