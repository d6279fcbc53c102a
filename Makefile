# SPDX-License-Identifier: GPL-2.0
# "make help" lists the targets. The module's own rules are in Kbuild.

export KSRC
MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:

ifdef KDIR
all:
	$(MAKE) -C $(KDIR) M=$(CURDIR) modules
else
all: guest-release
endif

tools:
	@scripts/deps tools
	@$(MAKE) -C userspace

loads:
	@scripts/deps guest
	@$(MAKE) -C tests/loads

# Everything that a guest with this kernel needs.
guest-debian-%: tools loads
	@scripts/bpftool
	@scripts/debian-kernel $*

guest-%: tools loads
	@scripts/bpftool
	@scripts/module $*
	@[ $* = stock ] || [ $* != release -a -e tlbhush.ko ] || cp -p build/$*/tlbhush.ko .

.PHONY: all tools loads
