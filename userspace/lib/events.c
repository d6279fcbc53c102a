// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "cause.h"
#include "events.h"
#include "program.h"
#include "text.h"
#include "tlbhush.skel.h"

struct events {
	struct ring_buffer *ring;
	event_printer *print;
	FILE *out;
	double drain_start, unix_offset;
};

void describe_process(json_object *tree, const struct process *who)
{
	tree_add(tree, "pid", who->pid);
	/* Each CPU's idle task has a name of its own. */
	tree_set_string(tree, "comm", who->pid ? text_clean(who->comm, COMM_LEN).s : "(idle)");
}

static int take_event(void *context, void *data, size_t size)
{
	static const char *const kinds[] = {
		[EVENT_WAIT] = "wait", [EVENT_HANDLER] = "handler",
		[EVENT_MIGRATION] = "migration", [EVENT_STALL] = "stall",
	};
	json_object *tree = json_object_new_object();
	const struct event *event = data;
	struct events *events = context;

	(void)size;
	tree_set_string(tree, "type", "event");
	tree_set_real(tree, "time", event->time_ns / 1e9 + events->unix_offset);
	tree_set_string(tree, "kind", kinds[event->kind]);
	tree_add(tree, "duration_ns", event->duration_ns);
	tree_add(tree, "cpu", event->cpu);
	describe_process(tree, &event->task);
	if (event->kind != EVENT_STALL)
		tree_set_string(tree, "cause", cause_name(event->task.cause));
	if (event->kind == EVENT_WAIT)
		tree_add(tree, "interrupted", event->count);
	if (event->kind == EVENT_MIGRATION)
		tree_add(tree, "pages", event->count);
	if (event->kind == EVENT_HANDLER) {
		tree_add(tree_child(tree, "sender"), "cpu", event->sender);
		describe_process(tree_child(tree, "sender"), &event->culprit);
	}
	events->print(events->out, tree);
	json_object_put(tree);
	return event->time_ns / 1e9 > events->drain_start ? -EINTR : 0;
}

struct events *events_open(const struct probes *probes, event_printer *print)
{
	struct events *events = allocate(1, sizeof(*events));

	events->print = print;
	events->ring = ring_buffer__new(bpf_map__fd(probes->bpf->maps.events), take_event, events,
					NULL);
	if (!events->ring)
		err(1, "cannot open the probes' ring buffer");
	return events;
}

void events_drain(struct events *events, FILE *out)
{
	events->out = out;
	events->drain_start = monotonic_time();
	events->unix_offset = unix_time() - events->drain_start;
	ring_buffer__consume(events->ring);
	output_flush(out);
}
