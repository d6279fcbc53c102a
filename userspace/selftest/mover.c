// SPDX-License-Identifier: GPL-2.0
#include <sched.h>
#include <semaphore.h>

#include "mover.h"
#include "trial.h"

static sem_t wanted, started, stopped;
static atomic_bool running;
static struct pages target;

/* It lasts as long as the trial: a thread's exit would flush, and so pay any debt. */
static void *repeat(void *argument)
{
	const struct step *cause = argument;

	pin_to(trial_cpus()->spare);
	for (;;) {
		TEMP_FAILURE_RETRY(sem_wait(&wanted));
		sem_post(&started);
		do {
			cause->run(target);
			sched_yield();
		} while (running);
		sem_post(&stopped);
	}
	return NULL;
}

void mover_create(const struct step *cause)
{
	sem_init(&wanted, 0, 0);
	sem_init(&started, 0, 0);
	sem_init(&stopped, 0, 0);
	start_thread(repeat, (void *)cause);
}

void mover_start(struct pages pages)
{
	target = pages;
	running = true;
	sem_post(&wanted);
	TEMP_FAILURE_RETRY(sem_wait(&started));
}

void mover_stop(void)
{
	running = false;
	TEMP_FAILURE_RETRY(sem_wait(&stopped));
}
