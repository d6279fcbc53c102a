// SPDX-License-Identifier: GPL-2.0
/* The module's two controllers, which are pure functions of a word and the time. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>

#include "../../kmod/backoff.h"
#include "../../kmod/governor.h"

/* Ten years of uptime. */
#define T0	315360000000UL

static void a_new_process_defers(void **unused)
{
	assert_false(backoff_active(0, 0));
	assert_false(backoff_active(0, T0));
}

static void each_write_in_a_row_doubles_the_pause(void **unused)
{
	static const unsigned long pauses[] = {
		16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 8192
	};
	unsigned long state = 0, now = T0;

	for (size_t i = 0; i < sizeof(pauses) / sizeof(*pauses); i++) {
		state = backoff_strike(state, now);
		now += pauses[i];
		assert_true(backoff_active(state, now - 1));
		assert_false(backoff_active(state, now));
	}
}

static void a_quiet_second_is_a_fresh_start(void **unused)
{
	unsigned long state = backoff_strike(backoff_strike(0, T0), T0 + 20);

	assert_int_equal(backoff_until(backoff_strike(state, T0 + 2000)), T0 + 2016);
}

static void a_batch_stays_between_stock_and_the_setting(void **unused)
{
	assert_int_equal(governor_pages(0, T0, 512, 32), 512);
	assert_int_equal(governor_pages(0, T0, 100, 32), 100);
	assert_int_equal(governor_pages(0, T0, 32, 64), 64);
}

static void stalls_halve_a_batch_down_to_stock(void **unused)
{
	static const unsigned int pages[] = { 256, 128, 64, 32, 32, 32, 32, 32, 32 };
	unsigned long state = 0, now = T0;

	for (size_t i = 0; i < sizeof(pages) / sizeof(*pages); i++, now += 20) {
		state = governor_stall(state, now, 10);
		assert_int_equal(governor_pages(state, now, 512, 32), pages[i]);
	}
}

static void sleepers_behind_one_batch_count_once(void **unused)
{
	unsigned long state = governor_stall(0, T0, 10);

	state = governor_stall(state, T0 + 1, 10);
	assert_int_equal(governor_pages(state, T0 + 1, 512, 32), 256);
}

static void a_batch_recovers(void **unused)
{
	unsigned long state = governor_stall(governor_stall(0, T0, 10), T0 + 20, 10);

	/* Another CPU's clock may be a little behind. */
	assert_int_equal(governor_pages(state, T0 + 19, 512, 32), 128);
	assert_int_equal(governor_pages(state, T0 + 220, 512, 32), 256);
	assert_int_equal(governor_pages(state, T0 + 100000, 512, 32), 512);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_new_process_defers),
		cmocka_unit_test(each_write_in_a_row_doubles_the_pause),
		cmocka_unit_test(a_quiet_second_is_a_fresh_start),
		cmocka_unit_test(a_batch_stays_between_stock_and_the_setting),
		cmocka_unit_test(stalls_halve_a_batch_down_to_stock),
		cmocka_unit_test(sleepers_behind_one_batch_count_once),
		cmocka_unit_test(a_batch_recovers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
