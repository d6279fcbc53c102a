// SPDX-License-Identifier: GPL-2.0
#include <linux/userfaultfd.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "change.h"
#include "frames.h"
#include "region.h"
#include "uffd.h"
#include "witness.h"

/* For headers from before Linux 6.8. */
#ifndef UFFDIO_MOVE
#undef UFFD_FEATURE_WP_ASYNC
#define UFFD_FEATURE_WP_ASYNC	(1 << 15)
#define UFFD_FEATURE_MOVE	(1 << 16)
#define UFFDIO_MOVE		_IOWR(UFFDIO, 0x05, struct uffdio_move)
struct uffdio_move {
	__u64 dst, src, len, mode;
	__s64 move;
};
#endif

static int uffd = -1;

static bool uffd_open(void)
{
	struct uffdio_api api = {
		.api = UFFD_API, .features = UFFD_FEATURE_WP_ASYNC | UFFD_FEATURE_MOVE
	};

	uffd = syscall(SYS_userfaultfd, UFFD_USER_MODE_ONLY);
	return !ioctl(uffd, UFFDIO_API, &api);
}

bool uffd_available(void)
{
	bool available = uffd_open();

	close(uffd);
	uffd = -1;
	return available;
}

static struct uffdio_range range_of(const char *start, unsigned int count)
{
	return (struct uffdio_range){ (uintptr_t)start, count * PAGE };
}

static bool watch(const char *view, int mode)
{
	struct uffdio_register request = { .range = range_of(view, PAGES), .mode = mode };

	return (uffd >= 0 || uffd_open()) && !ioctl(uffd, UFFDIO_REGISTER, &request);
}

/* Closing alone would not do while the peer has the descriptor too. */
void uffd_release(void)
{
	struct uffdio_range range = range_of(region.base, PAGES);

	ioctl(uffd, UFFDIO_UNREGISTER, &range);
	close(uffd);
	uffd = -1;
}

long uffd_protect(struct pages pages)
{
	struct uffdio_writeprotect request = {
		range_of(region.base, PAGES), UFFDIO_WRITEPROTECT_MODE_WP
	};

	if (!watch(region.base, UFFDIO_REGISTER_MODE_WP))
		return 0;
	return ioctl(uffd, UFFDIO_WRITEPROTECT, &request) ? 0 : pages.count;
}

/* A store through an entry that stayed writable would leave the page marked as unwritten. */
long by_uffd_wp(struct pages pages)
{
	struct frames frames;

	region_make_writable();
	if (!uffd_protect(pages))
		return 0;
	witnesses_access(STORE, pages);
	frames_read(&frames, pages);
	for_each_page(page, pages)
		if (frames.entry[page] & PM_UFFD_WP)
			trial_fail("page %u: userfaultfd missed a store", page);
	return change_by_store(pages);
}

long by_uffd_copy(struct pages pages)
{
	struct uffdio_copy request = {
		.dst = (uintptr_t)page_at(pages.first), .src = (uintptr_t)region.buffer,
		.len = pages.count * PAGE,
	};

	uffd_release();
	if (!watch(region.base, UFFDIO_REGISTER_MODE_MISSING))
		return 0;
	model_advance(pages);
	model_render(pages, region.buffer);
	must(madvise(page_at(pages.first), request.len, MADV_DONTNEED));
	must(ioctl(uffd, UFFDIO_COPY, &request));
	uffd_release();
	return pages.count;
}

static bool move_page(char *to, char *from)
{
	struct uffdio_move request = { .dst = (uintptr_t)to, .src = (uintptr_t)from, .len = PAGE };

	return !ioctl(uffd, UFFDIO_MOVE, &request);
}

/* Writes each page at another address. The kernel refuses one that is absent or shared. */
long by_uffd_move(struct pages pages)
{
	long moved = 0;

	region_make_writable();
	region_map(region.spare);
	if (!watch(region.base, UFFDIO_REGISTER_MODE_WP) ||
	    !watch(region.spare, UFFDIO_REGISTER_MODE_WP))
		return 0;
	for_each_page(page, pages) {
		char *away = region.spare + page * PAGE;

		if (!move_page(away, page_at(page)))
			continue;
		moved += change_through(PAGE_RANGE(page, 1), region.spare);
		while (!move_page(page_at(page), away)) {
			if (errno != EAGAIN && errno != EBUSY)
				err(EXIT_TROUBLE, "UFFDIO_MOVE cannot bring a page back");
			/* A page that has been swapped out is exclusive only after a write. */
			change_through(PAGE_RANGE(page, 1), region.spare);
			sched_yield();
		}
	}
	return moved;
}
