# SPDX-License-Identifier: GPL-2.0

# "make clean" reads no kernel configuration.
ifdef CONFIG_MODULES
ifndef CONFIG_TLBHUSH
$(error tlbhush.ko needs a kernel with the series in kmod/patches/ and \
	CONFIG_TLBHUSH=y, and this one is without it. The tools work on any \
	kernel: make tools)
endif
endif

obj-m := tlbhush.o
tlbhush-y := kmod/main.o kmod/hint.o kmod/policy.o kmod/settings.o kmod/stats.o
