# SPDX-License-Identifier: GPL-2.0
# The probes and the tools. Building them needs no kernel source.

CLANG ?= clang-16
BPFTOOL ?= $(shell PATH=$$PATH:/usr/sbin:/sbin command -v bpftool)
CFLAGS ?= -O2 -g

bin := ../build/bin
out := ../build/userspace
warnings := -Wall -Wextra -Werror
override CPPFLAGS += -D_GNU_SOURCE -I../include -Ilib -isystem $(out) -MD -MP
override CFLAGS += $(warnings) $(shell pkg-config --cflags json-c ncursesw)
objects = $(patsubst %.c,$(out)/%.o,$(wildcard $1/*.c))
say = @printf '  %-8s%s\n' $1 $(@F); mkdir -p $(@D)

.DELETE_ON_ERROR:
all: $(bin)/tlbhush $(bin)/tlbhushd
	@:

# A BPF program takes its context whether or not it reads it.
$(out)/tlbhush.bpf.o: $(wildcard ../bpf/*.[ch]) ../include/observer.h
	$(call say,BPF)
	@$(CLANG) -target bpf -mcpu=v3 -O2 -g $(warnings) -Wno-unused-parameter \
		-D__TARGET_ARCH_x86 -D__x86_64__ -I../include \
		-idirafter /usr/include/$(shell $(CC) -dumpmachine) \
		-c ../bpf/tlbhush.bpf.c -o $@.full
	@$(BPFTOOL) gen object $@ $@.full

$(out)/tlbhush.skel.h: $(out)/tlbhush.bpf.o
	$(call say,SKEL)
	@$(BPFTOOL) gen skeleton $< name tlbhush_bpf >$@

$(out)/%.o: %.c | $(out)/tlbhush.skel.h
	$(call say,CC)
	@$(CC) $(CPPFLAGS) $(CFLAGS) -c $< -o $@

$(out)/cli/report.o: cli/report.html cli/report.js

$(out)/lib.a: $(call objects,lib)
	@rm -f $@ && $(AR) rcs $@ $^

$(bin)/tlbhush: packages := ncursesw
$(bin)/tlbhush: $(call objects,cli) $(out)/lib.a
$(bin)/tlbhushd: packages := libmicrohttpd libcap
$(bin)/tlbhushd: $(call objects,daemon) $(out)/lib.a
$(bin)/tlbhush $(bin)/tlbhushd:
	$(call say,LD)
	@$(CC) $(LDFLAGS) -o $@ $^ $(shell pkg-config --libs libbpf json-c $(packages)) -lm

-include $(wildcard $(out)/*/*.d)

.PHONY: all
