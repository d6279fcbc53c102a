// SPDX-License-Identifier: GPL-2.0
/* The tools' arithmetic and text handling. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <cmocka.h>

#include "options.h"
#include "program.h"
#include "sample.h"
#include "text.h"
#include "verdict.h"

static void names_become_visible_text(void **state)
{
	static const char *const cases[][2] = {
		{ "plain \"name\"", "plain \"name\"" },
		{ "a\nb\x1b[0m\x7f", "a\\x0ab\\x1b[0m\\x7f" },
		{ "caf\xc3\xa9", "caf\xc3\xa9" },
		{ "cut\xe6\x95", "cut\\xe6\\x95" },
		{ "\xc0\xaf\xed\xa0\x80", "\\xc0\\xaf\\xed\\xa0\\x80" },
		{ "\xc2\x9b", "\\xc2\\x9b" },
		{ "\xe2\x80\xae", "\\xe2\\x80\\xae" },
	};
	char endless[4096];

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_string_equal(text_clean(cases[i][0], SIZE_MAX).s, cases[i][1]);
		assert_string_equal(text_clean(cases[i][1], SIZE_MAX).s, cases[i][1]);
	}
	memset(endless, 1, sizeof(endless));
	assert_int_equal(strlen(text_clean(endless, sizeof(endless)).s), 1024);
}

static void text_fits_its_columns(void **state)
{
	assert_string_equal(text_fit("ab", 4).s, "ab  ");
	assert_string_equal(text_fit("\xe6\x95\xb0\xe6\x8d\xae", 3).s, "\xe6\x95\xb0 ");
	assert_string_equal(text_count(999.4).s, "999");
	assert_string_equal(text_count(999.6).s, "1.0k");
	assert_string_equal(text_count(99960).s, "100k");
	assert_string_equal(text_duration(1.5e6).s, "1.5ms");
}

static void times_are_read_as_people_type_them(void **state)
{
	assert_float_equal(option_time("", (char[]){ " 250 MS\r\n" }, 0, 1), 0.25, 1e-9);
	assert_float_equal(option_time("", (char[]){ "1.5m" }, 0, 100), 90, 1e-9);
}

static void samples_add_up(void **state)
{
	json_object *total = json_object_new_object();

	sample_add(total, json_tokener_parse(
		"{'time': 1.0, 'seconds': 1.0, 'policy': null, 'vcpu_flushes': null,\n"
		" 'shootdowns': {'by_cause': {'demotion': 3, 'munmap': 50}},\n"
		" 'pages_migrated': {'total': 10}}"));
	for (int i = 0; i < 2; i++)
		sample_add(total, json_tokener_parse(
			"{'time': 2.5, 'seconds': 0.5, 'vcpu_flushes': null,\n"
			" 'policy': {'held_frames': 7, 'stats': {'elided': 4}},\n"
			" 'shootdowns': {'by_cause': {'deferred': 1}}}"));
	sample_finish(total);

	assert_float_equal(tree_real(total, "time"), 2.5, 0);
	assert_float_equal(tree_real(total, "seconds"), 2, 0);
	assert_int_equal(tree_int(total, "policy.held_frames"), 7);
	assert_int_equal(tree_int(total, "policy.stats.elided"), 8);
	assert_null(tree_get(total, "vcpu_flushes"));
	assert_float_equal(tree_real(total, "pages_migrated.interrupts_per_page"), 0.5, 0);
}

static void a_ranking_keeps_the_largest_and_the_sum(void **state)
{
	json_object *sample = json_tokener_parse("{'culprits': []}"), *row;
	json_object *ranking = tree_get(sample, "culprits");
	int64_t sum = 0;

	for (int pid = 1; pid <= 1000; pid++) {
		row = json_tokener_parse("{'comm': '(other)', 'cgroup': '/'}");
		tree_add(row, "pid", pid);
		tree_add(row, "shootdowns", pid == 600 ? 50 : 1);
		ranking_add(ranking, row);
		ranking_add(ranking, row);
	}
	sample_finish(sample);

	assert_int_equal(json_object_array_length(ranking), RANKING_ROWS + 1);
	assert_int_equal(tree_int(tree_row(ranking, 0), "pid"), 600);
	assert_null(tree_get(tree_row(ranking, RANKING_ROWS), "pid"));
	for (size_t i = 0; (row = tree_row(ranking, i)); i++)
		sum += tree_int(row, "shootdowns");
	assert_int_equal(sum, 2 * (999 + 50));
}

static void quantiles_are_bucket_edges(void **state)
{
	json_object *times = json_tokener_parse(
		"{'count': 100, 'buckets': {'4096': 1, '256': 50, '1024': 49}}");

	assert_int_equal(histogram_quantile(times, 0.5), 256);
	assert_int_equal(histogram_quantile(times, 0.99), 1024);
	assert_int_equal(histogram_quantile(times, 1), 4096);
}

static void add_runs(struct comparison *comparison, enum figure figure, double off, double on)
{
	for (int run = 0; run < VERDICT_ROUNDS / 2; run++) {
		spread_add(&comparison->figures[figure][OFF], off);
		spread_add(&comparison->figures[figure][ON], on);
	}
}

static void verdicts_need_evidence(void **state)
{
	struct comparison comparison = {};

	add_runs(&comparison, SHOOTDOWNS, 100, 10);
	assert_string_equal(verdict(&comparison, SHOOTDOWNS), "unclear");
	add_runs(&comparison, SHOOTDOWNS, 120, 20);
	assert_string_equal(verdict(&comparison, SHOOTDOWNS), "lower");
	assert_float_equal(spread_deviation(&comparison.figures[SHOOTDOWNS][OFF]), 11.547, 0.001);
	add_runs(&comparison, SHOOTDOWNS, 15, 20);
	assert_string_equal(verdict(&comparison, SHOOTDOWNS), "unclear");

	add_runs(&comparison, PAGES_MIGRATED, 10000, 8500);
	assert_int_equal(unlike_work(&comparison), NR_FIGURES);
	add_runs(&comparison, PAGES_RECLAIMED, 10000, 7000);
	assert_int_equal(unlike_work(&comparison), PAGES_RECLAIMED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_become_visible_text),
		cmocka_unit_test(text_fits_its_columns),
		cmocka_unit_test(times_are_read_as_people_type_them),
		cmocka_unit_test(samples_add_up),
		cmocka_unit_test(a_ranking_keeps_the_largest_and_the_sum),
		cmocka_unit_test(quantiles_are_bucket_edges),
		cmocka_unit_test(verdicts_need_evidence),
	};

	program_init();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
