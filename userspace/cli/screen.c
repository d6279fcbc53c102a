// SPDX-License-Identifier: GPL-2.0
#define GCC_PRINTF
#include <curses.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "observer.h"
#include "policy.h"
#include "program.h"
#include "sample.h"
#include "screen.h"
#include "text.h"

#define MIN_COLUMNS	80
#define MIN_LINES	16
#define CPUS_WIDTH	20
#define CAUSES_WIDTH	28
#define LABEL_WIDTH	5
#define MAX_CELLS	64

/* Coldest first. The glyphs carry the map where there is no colour. */
static const char heat_glyphs[] = ".:-+*#@";
static const short heat_colours[] = { 24, 31, 72, 149, 220, 208, 196 };
#define HEAT_LEVELS	((int)ARRAY_SIZE(heat_colours))

struct panel {
	int top, left, height, width;
};

static void close_screen(void)
{
	endwin();
}

void screen_open(void)
{
	if (!newterm(NULL, stdout, stdin))
		errx(1, "cannot use this terminal: set TERM");
	atexit(close_screen);
	cbreak();
	noecho();
	curs_set(0);
	keypad(stdscr, true);
	start_color();
	use_default_colors();
	for (int level = 0; level < HEAT_LEVELS && COLORS >= 256; level++)
		init_pair(level + 1, level ? 16 : 255, heat_colours[level]);
}

/* All text goes through here, so none can leave its panel or reach the terminal raw. */
static void GCC_PRINTFLIKE(4, 5)
put(const struct panel *panel, int row, attr_t style, const char *format, ...)
{
	struct text line;
	va_list values;

	if (row >= panel->height)
		return;
	va_start(values, format);
	vsnprintf(line.s, sizeof(line.s), format, values);
	va_end(values);
	attrset(style);
	mvaddstr(panel->top + row, panel->left, text_fit(line.s, panel->width).s);
}

static struct text rate(const struct view *view, double count)
{
	return text_count(count / tree_real(view->sample, "seconds"));
}

static struct text rate_at(const struct view *view, const char *path)
{
	struct text text;

	if (!tree_get(view->sample, path))
		return (struct text){ "n/a" };
	text = rate(view, tree_int(view->sample, path));
	strcat(text.s, "/s");
	return text;
}

static struct text slowest(const struct view *view, const char *path)
{
	json_object *times = tree_get(view->sample, path);

	if (tree_int(times, "count"))
		return text_duration(histogram_quantile(times, 0.99));
	return times ? (struct text){ "-" } : (struct text){ "n/a" };
}

static void draw_summary(const struct view *view, const struct panel *panel)
{
	bool dry_run = policy_is_dry_run(view->sample);

	put(panel, 0, A_BOLD, "shootdowns %s  pages moved %s  faults %s  vCPU flushes %s",
	    rate_at(view, "shootdowns.total").s, rate_at(view, "pages_migrated.total").s,
	    rate_at(view, "faults.total").s, rate_at(view, "vcpu_flushes.total").s);
	put(panel, 1, A_NORMAL, "p99: wait %s  handler %s  stall %s   policy %s  %s %s",
	    slowest(view, "shootdowns.wait").s, slowest(view, "shootdowns.handler").s,
	    slowest(view, "pages_migrated.stall").s,
	    !tree_get(view->sample, "policy") ? "absent" :
	    dry_run ? "dry-run" :
	    tree_int(view->sample, "policy.enabled") ? "on" : "off",
	    dry_run ? "would" : "elided",
	    rate_at(view, dry_run ? "policy.stats.would_elide" : "policy.stats.elided").s);
}

struct cpu_row {
	int cpu;
	double received, sent;
};

static int busier_first(const void *left, const void *right)
{
	const struct cpu_row *a = left, *b = right;
	double more = b->received + b->sent - a->received - a->sent;

	return more ? (more > 0) - (more < 0) : a->cpu - b->cpu;
}

static void draw_cpus(struct view *view, const struct panel *panel)
{
	int cpus = tree_int(view->header, "cpus");
	struct cpu_row rows[cpus];

	for (int cpu = 0; cpu < cpus; cpu++) {
		char key[16];

		sprintf(key, "%d", cpu);
		rows[cpu] = (struct cpu_row){
			cpu, tree_int(tree_get(view->sample, "shootdowns.by_cpu"), key),
			tree_int(tree_get(view->sample, "shootdowns.sent_by_cpu"), key)
		};
	}
	if (!view->by_number)
		qsort(rows, cpus, sizeof(*rows), busier_first);

	view->cpu_rows = cpus < panel->height ? cpus : panel->height - 2;
	view->first_cpu = MAX(MIN(view->first_cpu, cpus - view->cpu_rows), 0);
	put(panel, 0, A_REVERSE, "%4s %7s %7s", "CPU", "recv/s", "sent/s");
	for (int i = 0; i < view->cpu_rows; i++) {
		const struct cpu_row *row = &rows[view->first_cpu + i];

		put(panel, i + 1, A_NORMAL, "%4d %7s %7s", row->cpu, rate(view, row->received).s,
		    rate(view, row->sent).s);
	}
	if (view->cpu_rows < cpus)
		put(panel, panel->height - 1, A_DIM, "%d-%d of %d", view->first_cpu + 1,
		    view->first_cpu + view->cpu_rows, cpus);
}

static void draw_causes(const struct view *view, const struct panel *panel)
{
	double total = tree_int(view->sample, "shootdowns.total");
	struct lh_entry *top[NR_CAUSES];
	int rows = tree_largest(tree_get(view->sample, "shootdowns.by_cause"), top, NR_CAUSES);

	put(panel, 0, A_REVERSE, "%-15s %6s %5s", "CAUSE", "/s", "share");
	for (int i = 0; i < rows; i++)
		put(panel, i + 1, A_NORMAL, "%-15s %6s %4.0f%%", member_key(top[i]),
		    rate(view, member_int(top[i])).s, 100.0 * member_int(top[i]) / total);
}

/* Sums the matrix over groups of CPUs; returns the largest cell. */
static double group_matrix(const struct view *view, int group, int size, double cells[size][size])
{
	double peak = 0;

	tree_for_each(row, tree_get(view->sample, "shootdowns.matrix")) {
		tree_for_each(cell, member_value(row)) {
			size_t from = strtoul(member_key(row), NULL, 10) / group;
			size_t to = strtoul(member_key(cell), NULL, 10) / group;

			if (from < (size_t)size && to < (size_t)size && member_int(cell) > 0)
				peak = fmax(peak, cells[from][to] += member_int(cell));
		}
	}
	return peak;
}

static void draw_cell(const struct view *view, const struct panel *cell, double count, double peak)
{
	int level;

	if (!count) {
		put(cell, 0, A_NORMAL, "%s", "");
		return;
	}
	/* The root keeps a quiet pair visible beside a loud one. */
	level = MIN(sqrt(count / peak) * HEAT_LEVELS, HEAT_LEVELS - 1);
	if (cell->width > LABEL_WIDTH)
		put(cell, 0, COLOR_PAIR(level + 1), "%*s", cell->width - 1, rate(view, count).s);
	else
		mvhline(cell->top, cell->left, heat_glyphs[level] | COLOR_PAIR(level + 1), cell->width);
}

static void draw_matrix(const struct view *view, const struct panel *panel)
{
	int room = MIN(MIN(panel->height - 3, (panel->width - LABEL_WIDTH) / 2), MAX_CELLS);
	int cpus = tree_int(view->header, "cpus"), group = 1, size, width;
	double cells[MAX_CELLS * MAX_CELLS] = {}, peak;

	/* Powers of two, so that groups tend to stay inside a core or a node. */
	while (howmany(cpus, group) > room)
		group *= 2;
	size = howmany(cpus, group);
	width = MIN((panel->width - LABEL_WIDTH) / size, 7);
	peak = group_matrix(view, group, size, (void *)cells);

	put(panel, 0, A_REVERSE, "ROW INTERRUPTS COLUMN");
	for (int i = 0; i < size; i++) {
		struct panel cell = { panel->top + 1, panel->left + LABEL_WIDTH + i * width, 1, width };
		struct panel label = { cell.top, cell.left, 1, panel->left + panel->width - cell.left };

		if (i % howmany(LABEL_WIDTH, width) == 0 && label.width >= LABEL_WIDTH - 1)
			put(&label, 0, A_DIM, "%*d", width > LABEL_WIDTH ? width - 1 : 0, i * group);
		put(&(struct panel){ panel->top + 2 + i, panel->left, 1, LABEL_WIDTH }, 0, A_DIM,
		    "%4d", i * group);
		for (int from = 0; from < size; from++) {
			cell.top++;
			draw_cell(view, &cell, cells[from * size + i], peak);
		}
	}
	put(panel, size + 2, A_DIM, "%d CPU%s a row; max %s/s", group, group > 1 ? "s" : "",
	    rate(view, peak).s);
}

static void draw_ranking(const struct view *view, const struct panel *panel, const char *title,
			 const char *path, const char *time, const char *time_title)
{
	json_object *ranking = tree_get(view->sample, path), *row;
	double seconds = tree_real(view->sample, "seconds");

	put(panel, 0, A_REVERSE, "%7s %-15s %6s %8s  %-14s %s", view->by_cgroup ? "" : "PID", title,
	    "/s", time_title, "main cause", "cgroup");
	for (int i = 0; (row = tree_row(ranking, i)); i++)
		put(panel, i + 1, A_NORMAL, "%7s %s %6s %8s  %-14s %s", tree_string(row, "pid"),
		    text_fit(tree_string(row, "comm"), 15).s,
		    rate(view, tree_int(row, "shootdowns")).s,
		    text_duration(tree_int(row, time) / seconds).s, main_cause(row),
		    tree_string(row, "cgroup"));
}

static void draw_footer(const struct view *view, const struct panel *panel)
{
	double dropped = 0;

	tree_for_each(kind, tree_get(view->sample, "dropped"))
		dropped += member_int(kind);
	put(panel, 0, A_DIM, "q quit  space pause  g %s  s sort CPUs  arrows scroll   dropped %s",
	    view->by_cgroup ? "processes" : "cgroups", text_count(dropped).s);
}

static void draw_sample(struct view *view)
{
	int cpus = tree_int(view->header, "cpus"), rest = LINES - 4;
	int middle = MIN(rest * 3 / 5, MAX(cpus + 4, 9)), ranking = (rest - middle) / 2;
	int matrix_left = CPUS_WIDTH + CAUSES_WIDTH + 2;

	draw_summary(view, &(struct panel){ 1, 0, 2, COLS });
	draw_cpus(view, &(struct panel){ 3, 0, middle, CPUS_WIDTH });
	draw_causes(view, &(struct panel){ 3, CPUS_WIDTH + 1, middle, CAUSES_WIDTH });
	draw_matrix(view, &(struct panel){ 3, matrix_left, middle, COLS - matrix_left });
	draw_ranking(view, &(struct panel){ 3 + middle, 0, ranking, COLS }, "CULPRIT",
		     view->by_cgroup ? "culprit_cgroups" : "culprits", "wait_ns", "wait/s");
	draw_ranking(view, &(struct panel){ 3 + middle + ranking, 0, rest - middle - ranking, COLS },
		     "VICTIM", view->by_cgroup ? "victim_cgroups" : "victims", "handler_ns", "lost/s");
	draw_footer(view, &(struct panel){ LINES - 1, 0, 1, COLS });
}

void screen_draw(struct view *view)
{
	const struct panel whole = { 0, 0, LINES, COLS };

	attrset(A_NORMAL);
	erase();
	put(&whole, 0, A_REVERSE | A_BOLD, "tlbhush top  %s%s  %s CPUs  %s  Linux %s", view->state,
	    view->filtered ? ", filtered" : "", tree_string(view->header, "cpus"),
	    tree_string(view->header, "host"), tree_string(view->header, "kernel"));
	if (COLS < MIN_COLUMNS || LINES < MIN_LINES)
		put(&whole, 1, A_NORMAL, "Needs %dx%d or more.", MIN_COLUMNS, MIN_LINES);
	else if (view->sample)
		draw_sample(view);
	else
		put(&whole, 1, A_NORMAL, "Waiting for the first sample.");
}
