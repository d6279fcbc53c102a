# SPDX-License-Identifier: GPL-2.0
# What the tests here need, except kernels.

# Kernels to build the test policies for. One test needs them on release too.
FLAVOURS ?= debug

top := $(abspath ../..)
out := $(top)/build/safety
include $(top)/scripts/cflags.mk
override CFLAGS += -pthread -I../loads
MAKEFLAGS += --no-print-directory

programs := $(patsubst %.c,$(top)/build/bin/safety-%,$(wildcard *.c))
policies := $(addprefix policies-,$(sort $(FLAVOURS) release))
mm_selftests = $(shell sed -n 's|^[a-z]* *\./\([^ ]*\).*|\1|p' outside.txt | sort -u)

all: $(programs) $(policies) selftest mm-selftests
	@:

packages:
	@$(top)/scripts/deps tools guest safety

selftest: packages
	@$(MAKE) -C $(top)/userspace/selftest

$(top)/build/bin/safety-%: %.c $(wildcard *.h) ../loads/load.h | packages
	@echo "  CC      ${@F}"
	@mkdir -p $(@D)
	@$(CC) $(CFLAGS) -o $@ $< -lnuma

# Kbuild writes beside the sources, so each flavour gets links to them. It would
# not renew a module's BTF for a new kernel, which then refuses the module.
$(policies): policies-%:
	@mkdir -p $(out)/$*
	@ln -sf $(CURDIR)/chaos/* $(out)/$*
	@kernel=$$($(top)/scripts/kernel $*) && \
		env -u MAKEFLAGS -u MAKELEVEL -u CFLAGS make -sC "$$kernel" M=$(out)/$* \
		CONFIG_DEBUG_INFO_BTF_MODULES= modules

mm-selftests: packages
	@mkdir -p $(out)
	@built=$$(./build-mm-selftests $(mm_selftests)) && ln -sfT "$$built" $(out)/mm

.PHONY: all packages selftest mm-selftests $(policies)
