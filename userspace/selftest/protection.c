// SPDX-License-Identifier: GPL-2.0
/* Ways to make the PTEs read-only before a move, so that its flush may be deferred. */
#include "ksm.h"
#include "region.h"
#include "uffd.h"
#include "witness.h"

static long by_nothing(struct pages pages)
{
	return pages.count;
}

static long by_mprotect(struct pages pages)
{
	region_protect(PROT_READ);
	return pages.count;
}

static long by_fork(struct pages pages)
{
	peer_start();
	return pages.count;
}

static long by_soft_dirty(struct pages pages)
{
	return file_write("/proc/self/clear_refs", "4") ? pages.count : 0;
}

static long by_writeback(struct pages pages)
{
	must(fdatasync(region.fd));
	return pages.count;
}

const struct step protections[] = {
	{ .name = "none", .run = by_nothing, .extra_weight = 3 },
	{ .name = "mprotect", .run = by_mprotect },
	{ .name = "fork", .run = by_fork, .finish = peer_stop },
	{ .name = "soft_dirty", .run = by_soft_dirty, .needs = SOFT_DIRTY },
	{ .name = "uffd_wp", .run = uffd_protect, .finish = uffd_release, .needs = UFFD },
	{ .name = "writeback", .run = by_writeback, .needs = ON_DISK | SHARED, .extra_weight = 1 },
	{ .name = "ksm", .run = ksm_merge, KSM_STEP },
	{}
};
