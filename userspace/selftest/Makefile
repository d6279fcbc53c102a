# SPDX-License-Identifier: GPL-2.0
# The program behind "tlbhush selftest".

include ../../scripts/cflags.mk

PREFIX ?= /usr/local

program := ../../build/bin/tlbhush-selftest
out := ../../build/selftest
lib := build/userspace/lib.a
objects := $(patsubst %.c,$(out)/%.o,$(wildcard *.c))
override CPPFLAGS += -I../../include -iquote ../lib -MD -MP
override CFLAGS += -pthread $(shell pkg-config --cflags json-c)
say = @printf '  %-8s%s\n' $1 $(@F); mkdir -p $(@D)

.DELETE_ON_ERROR:
all: $(program)
	@:

../../$(lib): FORCE
	@$(MAKE) -sC .. ../$(lib)

$(out)/%.o: %.c
	$(call say,CC)
	@$(CC) $(CPPFLAGS) $(CFLAGS) -c $< -o $@

$(program): $(objects) ../../$(lib)
	$(call say,LD)
	@$(CC) $(LDFLAGS) -pthread -o $@ $^ $(shell pkg-config --libs json-c numa) -lm

root = $(DESTDIR)$(PREFIX)

install: $(program)
	@install -Dm755 -t "$(root)/sbin" $(program)
	@install -Dm644 -t "$(root)/share/man/man8" tlbhush-selftest.8

uninstall:
	@rm -f "$(root)/sbin/tlbhush-selftest" "$(root)/share/man/man8/tlbhush-selftest.8"

-include $(objects:.o=.d)

.PHONY: all install uninstall FORCE
