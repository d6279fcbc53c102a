// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdatomic.h>

#include "region.h"
#include "trial.h"

static struct cell {
	_Atomic uint64_t complete, under_way;
} (*cells)[LANES];

static uint64_t origin[PAGES][LANES];

static void set_cell(unsigned int page, int lane, uint64_t value)
{
	cells[page][lane].under_way = value;
	cells[page][lane].complete = value;
}

void model_create(int sharing)
{
	cells = map_zeroes(PAGES * sizeof(*cells), sharing);
	for_each_page(page, ALL_PAGES)
		for (int lane = 0; lane < LANES; lane++)
			origin[page][lane] = (uint64_t)random() << 31 | random();
	model_restore(ALL_PAGES);
}

uint64_t model_begin(unsigned int page, int lane, uint64_t increase)
{
	return cells[page][lane].under_way = cells[page][lane].complete + increase;
}

void model_end(unsigned int page, int lane, bool stored)
{
	set_cell(page, lane, stored ? cells[page][lane].under_way : cells[page][lane].complete);
}

void model_set(struct pages pages, uint64_t value)
{
	for_each_page(page, pages)
		for (int lane = 0; lane < LANES; lane++)
			set_cell(page, lane, value);
}

void model_restore(struct pages pages)
{
	for_each_page(page, pages)
		for (int lane = 0; lane < LANES; lane++)
			set_cell(page, lane, origin[page][lane]);
}

void model_advance(struct pages pages)
{
	for_each_page(page, pages)
		for (int lane = 0; lane < LANES; lane++)
			set_cell(page, lane, cells[page][lane].complete + 1 + page);
}

void model_adopt(struct pages pages)
{
	for_each_page(page, pages)
		for (int lane = FIRST_THREAD_LANE; lane < LANES; lane++)
			set_cell(page, lane, *lane_at(page, lane));
}

static void render_page(unsigned int page, char *bytes)
{
	for (size_t word = 0; word < PAGE / 8; word++) {
		size_t lane = word * 8 / LANE_OFFSET(1);
		bool in_lane = word * 8 == LANE_OFFSET(lane) && lane < LANES;

		((uint64_t *)bytes)[word] = in_lane ? cells[page][lane].complete : 0;
	}
}

void model_render(struct pages pages, char *bytes)
{
	for_each_page(page, pages)
		render_page(page, bytes + (page - pages.first) * PAGE);
}

uint64_t model_check_lane(unsigned int page, int lane)
{
	uint64_t least = cells[page][lane].complete;
	uint64_t value = *lane_at(page, lane);
	uint64_t most = cells[page][lane].under_way;

	if (value < least || value > most)
		trial_fail("page %u, lane %d: read %#" PRIx64 ", not %#" PRIx64, page, lane, value,
			   least);
	return value;
}

void model_check_bytes(struct pages pages, const char *bytes, const char *reader)
{
	uint64_t expected[PAGE / 8];

	for_each_page(page, pages) {
		const uint64_t *found = (const uint64_t *)(bytes + (page - pages.first) * PAGE);

		render_page(page, (char *)expected);
		for (size_t word = 0; word < ARRAY_SIZE(expected); word++)
			if (found[word] != expected[word])
				trial_fail("page %u, byte %zu: %s read %#" PRIx64 ", not %#" PRIx64,
					   page, word * 8, reader, found[word], expected[word]);
	}
}
