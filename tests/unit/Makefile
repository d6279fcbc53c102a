# SPDX-License-Identifier: GPL-2.0
# Builds and runs the tests of the module's controllers.

include ../../scripts/cflags.mk

program := ../../build/test_policy

run:
	@mkdir -p $(dir $(program))
	@$(CC) $(CFLAGS) -Wno-unused-parameter -o $(program) test_policy.c -lcmocka
	$(program)

.PHONY: run
