# SPDX-License-Identifier: GPL-2.0
# Each NAME.c here is a program, build/bin/load-NAME, that guests have on PATH.

include ../../scripts/cflags.mk

out := ../../build/bin
override CFLAGS += -pthread

all: $(patsubst %.c,$(out)/load-%,$(wildcard *.c))
	@:

# So that an exec reads no library from the host.
$(out)/load-overhead: override CFLAGS += -static

$(out)/load-%: %.c $(wildcard *.h)
	@echo "  CC      ${@F}"
	@mkdir -p $(out)
	@$(CC) $(CFLAGS) -o $@ $< -lnuma
