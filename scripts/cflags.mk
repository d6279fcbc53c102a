# SPDX-License-Identifier: GPL-2.0
# How all C outside the kernel and BPF is compiled.

gcc_major := 16
# Expanded only by a compile, so that "make uninstall" needs no compiler.
check_cc = $(shell [ $$(echo __GNUC__ | $(CC) -E -P -) -ge $(gcc_major) ] || echo old)

warnings := -Wall -Wextra -Werror
CFLAGS ?= -O2 -g
override CFLAGS += -std=gnu23 -D_GNU_SOURCE $(warnings) \
	$(if $(check_cc),$(error $(CC) is not GCC $(gcc_major) or later: see docs/install.md))
