// SPDX-License-Identifier: GPL-2.0
#include <sched.h>
#include <setjmp.h>

#include "region.h"
#include "witness.h"

struct order {
	enum { ONCE, RACE, REFUSED } kind;
	enum access access;
	struct pages pages;
};

/* By lane, and shared with the peer. An order may change only while done == sent. */
static struct witness {
	atomic_uint sent, done;
	struct order order;
	int cpu;
} *witnesses;

static int end_lane;
static pid_t peer;
static bool peer_shares_cpu;
static struct pages racing;
static __thread sigjmp_buf *recovery;

static void on_fault(int signal, siginfo_t *info, void *context)
{
	(void)context;
	if (recovery)
		siglongjmp(*recovery, 1);
	trial_fail("%s at %p; the region is at %p", strsignal(signal), info->si_addr, region.base);
}

/* Returns false if the access raised a signal. */
static bool attempt(enum access access, _Atomic uint64_t *word, uint64_t value)
{
	sigjmp_buf here;

	if (sigsetjmp(here, 0)) {
		recovery = NULL;
		return false;
	}
	recovery = &here;
	atomic_signal_fence(memory_order_seq_cst);
	if (access == STORE)
		atomic_store(word, value);
	else
		atomic_load(word);
	atomic_signal_fence(memory_order_seq_cst);
	recovery = NULL;
	return true;
}

static void visit(const struct order *order, unsigned int page, int own)
{
	bool stored;

	if (order->kind == REFUSED) {
		if (attempt(order->access, lane_at(page, own), 0))
			trial_fail("page %u: a %s went through after access was taken away", page,
				   order->access == STORE ? "store" : "load");
		return;
	}
	for (int lane = 0; lane < LANES; lane++)
		model_check_lane(page, lane);
	if (order->access == LOAD)
		return;
	stored = attempt(STORE, lane_at(page, own), model_begin(page, own, 1));
	model_end(page, own, stored);
	if (!stored && !region.read_only)
		trial_fail("page %u: a store to writable memory was refused", page);
}

static void *serve(void *argument)
{
	struct witness *self = argument;
	int lane = self - witnesses;
	struct order order = {};

	pin_to(self->cpu);
	for (;;) {
		unsigned int sent = self->sent;
		bool fresh = sent != self->done;

		if (fresh)
			order = self->order;
		if (fresh || order.kind == RACE)
			for_each_page(page, order.pages)
				visit(&order, page, lane);
		if (fresh)
			self->done = sent;
		if (lane == PEER_LANE && peer_shares_cpu)
			sched_yield();
	}
	return NULL;
}

static void check_peer(void)
{
	int status;

	if (peer && waitpid(peer, &status, WNOHANG) == peer)
		_exit(trial_status(status) ?: EXIT_TROUBLE);
}

static void give(struct order order)
{
	int first_lane = peer && order.kind != REFUSED ? PEER_LANE : FIRST_THREAD_LANE;

	for (int lane = first_lane; lane < end_lane; lane++) {
		witnesses[lane].order = order;
		witnesses[lane].sent++;
	}
	for (int lane = first_lane; lane < end_lane; lane++) {
		while (witnesses[lane].done != witnesses[lane].sent) {
			check_peer();
			sched_yield();
		}
	}
	racing = order.kind == RACE ? order.pages : (struct pages){};
}

void witnesses_access(enum access access, struct pages pages)
{
	give((struct order){ ONCE, access, pages });
}

void witnesses_pause(void)
{
	if (racing.count)
		give((struct order){});
}

void witnesses_expect_fault(enum access access, struct pages pages)
{
	witnesses_pause();
	give((struct order){ REFUSED, access, pages });
}

void witnesses_race(enum access access, struct pages pages)
{
	give((struct order){ RACE, access, pages });
}

bool witnesses_race_on(unsigned int page)
{
	return pages_have(racing, page);
}

void witnesses_start(const struct cpus *cpus)
{
	struct sigaction action = { .sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_NODEFER };

	sigaction(SIGSEGV, &action, NULL);
	sigaction(SIGBUS, &action, NULL);
	witnesses = map_zeroes(LANES * sizeof(*witnesses), MAP_SHARED);
	witnesses[PEER_LANE].cpu = cpus->spare;
	peer_shares_cpu = cpus->spare == cpus->director;
	end_lane = FIRST_THREAD_LANE + cpus->threads;
	for (int lane = FIRST_THREAD_LANE; lane < end_lane; lane++) {
		witnesses[lane].cpu = cpus->thread[lane - FIRST_THREAD_LANE];
		start_thread(serve, &witnesses[lane]);
	}
}

void peer_start(void)
{
	if (peer)
		return;
	peer = fork_bound();
	if (peer)
		return;
	/* Racing stores reached the copies of the model and of the pages at different times. */
	if (!(region.traits & SHARED))
		model_adopt(racing);
	serve(&witnesses[PEER_LANE]);
}

void peer_stop(void)
{
	if (peer)
		kill_child(peer);
	peer = 0;
}
