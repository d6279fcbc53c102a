// SPDX-License-Identifier: GPL-2.0
#include <sys/ioctl.h>

#include "hmm.h"
#include "ksm.h"
#include "region.h"

/* The kernel does not install lib/test_hmm_uapi.h. */
struct device_request {
	uint64_t address, buffer, pages, pages_done, faults;
};

enum command { DEVICE_READ, DEVICE_WRITE, DEVICE_TAKE };

static int device;

static long ask(enum command command, struct pages pages)
{
	struct device_request request = {
		.address = (uintptr_t)page_at(pages.first), .buffer = (uintptr_t)region.buffer,
		.pages = pages.count,
	};

	return ioctl(device, _IOWR('H', command, request), &request) ? 0 : request.pages_done;
}

static void check_device(struct pages pages)
{
	if (ask(DEVICE_READ, pages) == pages.count)
		model_check_bytes(pages, region.buffer, "the device");
}

/* From here on the device has its own translations, which only a notifier removes. */
void hmm_attach(struct pages window)
{
	device = must(open(HMM_DEVICE, O_RDWR));
	check_device(window);
}

void hmm_detach(void)
{
	close(device);
}

long by_hmm_write(struct pages pages)
{
	check_device(pages);
	region_make_writable();
	/* This device never marks a page dirty, so reclaim could drop what it wrote. */
	region_advise(pages, MADV_POPULATE_WRITE);
	model_advance(pages);
	model_render(pages, region.buffer);
	/* It gives up if notifiers keep it from faulting for a second. */
	while (ask(DEVICE_WRITE, pages) != pages.count)
		if (errno != EBUSY)
			err(EXIT_TROUBLE, "the device cannot write");
	return pages.count;
}

/* The witnesses' next access brings the pages back. test_hmm oopses if it reads them itself. */
long by_hmm_migrate(struct pages pages)
{
	check_device(pages);
	region_make_writable();
	/*
	 * migrate_vma_setup() finds a KSM page by its PTE and restores it by rmap. For
	 * a page that ksmd is still merging, that leaves a migration entry behind.
	 */
	ksm_unmerge();
	return ask(DEVICE_TAKE, pages);
}
