# SPDX-License-Identifier: GPL-2.0
# The probes and the tools. Building them needs no kernel source.

include ../scripts/cflags.mk

CLANG ?= clang-16
BPFTOOL ?= $(shell PATH=$$PATH:/usr/sbin:/sbin command -v bpftool)
PREFIX ?= /usr/local

bin := ../build/bin
out := ../build/userspace
override CPPFLAGS += -I../include -Ilib -isystem $(out) -MD -MP
override CFLAGS += $(shell pkg-config --cflags json-c ncursesw)
scripts := live stacks migratesnoop
objects = $(patsubst %.c,$(out)/%.o,$(wildcard $1/*.c))
say = @printf '  %-8s%s\n' $1 $(@F); mkdir -p $(@D)

.DELETE_ON_ERROR:
all: $(bin)/tlbhush $(bin)/tlbhushd $(addprefix $(bin)/tlbhush-,$(scripts))
	@:

# A BPF program takes its context whether or not it reads it.
$(out)/tlbhush.bpf.o: $(wildcard ../bpf/*.[ch]) ../include/observer.h
	$(call say,BPF)
	@$(CLANG) -target bpf -mcpu=v3 -O2 -g $(warnings) -Wno-unused-parameter \
		-D__TARGET_ARCH_x86 -D__x86_64__ -I../include \
		-idirafter /usr/include/x86_64-linux-gnu \
		-c ../bpf/tlbhush.bpf.c -o $@.full
	@$(BPFTOOL) gen object $@ $@.full

$(out)/tlbhush.skel.h: $(out)/tlbhush.bpf.o
	$(call say,SKEL)
	@$(BPFTOOL) gen skeleton $< name tlbhush_bpf >$@

$(out)/%.o: %.c | $(out)/tlbhush.skel.h
	$(call say,CC)
	@$(CC) $(CPPFLAGS) $(CFLAGS) -c $< -o $@

$(out)/lib.a: $(call objects,lib)
	@rm -f $@ && $(AR) rcs $@ $^

$(bin)/tlbhush: packages := ncursesw
$(bin)/tlbhush: $(call objects,cli) $(out)/lib.a
$(bin)/tlbhushd: packages := libmicrohttpd libcap
$(bin)/tlbhushd: $(call objects,daemon) $(out)/lib.a
$(bin)/tlbhush $(bin)/tlbhushd:
	$(call say,LD)
	@$(CC) $(LDFLAGS) -o $@ $^ $(shell pkg-config --libs libbpf json-c $(packages)) -lm

# It looks for the object beside itself.
$(out)/tlbhush-live: tlbhush-live
	@install -D $< $@

$(bin)/tlbhush-live: $(out)/tlbhush-live
$(bin)/tlbhush-stacks: bcc/stacks.py
$(bin)/tlbhush-migratesnoop: bcc/migratesnoop.py
$(addprefix $(bin)/tlbhush-,$(scripts)):
	@mkdir -p $(@D) && ln -sfr $< $@

test-deps: all $(out)/unit-tests $(out)/prometheus
	@../scripts/debian-kernel 6.12
	@../scripts/debian-kernel 6.1

$(out)/unit-tests: ../tests/observer/unit.c $(out)/cli/verdict.o $(out)/lib.a
	$(call say,LD)
	@$(CC) $(CPPFLAGS) -Icli $(CFLAGS) -Wno-unused-parameter -o $@ $^ \
		$(shell pkg-config --libs json-c cmocka) -lm

# Unpacked only: installing the package would start a server on this machine.
$(out)/prometheus:
	$(call say,FETCH)
	@rm -rf $@.new && mkdir $@.new && cd $@.new && \
		apt-get -qq -o APT::Sandbox::User=$$(id -un) download prometheus && \
		dpkg-deb -x *.deb . && rm *.deb
	@mv $@.new $@

# MODE:SOURCE:TARGET, with TARGET below PREFIX.
files := \
	755:$(bin)/tlbhush:sbin/tlbhush \
	755:$(bin)/tlbhushd:sbin/tlbhushd \
	755:tlbhush-live:lib/tlbhush/tlbhush-live \
	644:$(out)/tlbhush.bpf.o:lib/tlbhush/tlbhush.bpf.o \
	755:bcc/stacks.py:lib/tlbhush/tlbhush-stacks \
	755:bcc/migratesnoop.py:lib/tlbhush/tlbhush-migratesnoop \
	644:bcc/tlbhush_bcc.py:lib/tlbhush/tlbhush_bcc.py \
	644:share/tlbhushd.service:lib/systemd/system/tlbhushd.service \
	644:share/sysusers.conf:lib/sysusers.d/tlbhush.conf \
	644:share/alerts.yml:share/tlbhush/alerts.yml \
	644:share/dashboard.json:share/tlbhush/dashboard.json \
	$(foreach name,tlbhush tlbhushd tlbhush-stacks tlbhush-migratesnoop, \
		644:share/completion.bash:share/bash-completion/completions/$(name)) \
	$(foreach page,$(wildcard man/*.8),644:$(page):share/man/man8/$(notdir $(page)))
field = $(word $1,$(subst :, ,$2))
root = $(DESTDIR)$(PREFIX)

install: all
	@set -e; $(foreach file,$(files),install -Dm $(call field,1,$(file)) \
		$(call field,2,$(file)) "$(root)/$(call field,3,$(file))";)
	@set -e; $(foreach name,$(scripts),ln -sf ../lib/tlbhush/tlbhush-$(name) "$(root)/sbin";)
	@# Some commands need no privilege, and sbin is not on a user's PATH.
	@mkdir -p "$(root)/bin" && ln -sf ../sbin/tlbhush "$(root)/bin"
	@sed -i 's|@SBINDIR@|$(PREFIX)/sbin|' "$(root)/lib/systemd/system/tlbhushd.service"
	@echo "installed the tools in $(root)"

uninstall:
	@rm -f $(foreach file,$(files),"$(root)/$(call field,3,$(file))") \
		$(foreach name,$(scripts),"$(root)/sbin/tlbhush-$(name)") "$(root)/bin/tlbhush"
	@rm -rf "$(root)/lib/tlbhush" "$(root)/share/tlbhush"

-include $(wildcard $(out)/*/*.d)

.PHONY: all test-deps install uninstall
