// SPDX-License-Identifier: GPL-2.0
#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "options.h"
#include "probes.h"
#include "program.h"
#include "tlbhush.skel.h"

#define KERNEL_BTF	"/sys/kernel/btf/vmlinux"

const struct feature_info features[NR_FEATURES] = {
	[FEATURE_SHOOTDOWNS] = { "shootdowns", "CONFIG_SMP and CONFIG_FUNCTION_TRACER",
				 "send_ handler_", "" },
	[FEATURE_MIGRATION] = { "migration", "CONFIG_MIGRATION", "migrate_begin migrate_end", "" },
	[FEATURE_ROUTES] = { "routes", "CONFIG_KPROBE_EVENTS and CONFIG_SPARSEMEM_VMEMMAP",
			     "migrate_aim folio_moved", "vmemmap_populate" },
	[FEATURE_STALLS] = { "stalls", "CONFIG_MIGRATION", "stall_", "" },
	[FEATURE_NUMA_SCAN] = { "numa_scan", "CONFIG_NUMA_BALANCING", "scan_", "" },
	[FEATURE_THP] = { "thp", "CONFIG_TRANSPARENT_HUGEPAGE", "split_ collapse_", "" },
	[FEATURE_WRITEBACK] = { "writeback", "a traceable page_mkclean_one()", "clean_", "" },
	[FEATURE_FAULTS] = { "faults", "CONFIG_KALLSYMS_ALL", "read_faults", "all_vm_events" },
	[FEATURE_HINT_FAULTS] = { "hint_faults", "CONFIG_NUMA_BALANCING", "", "task_numa_fault" },
	[FEATURE_FAULT_LOCKS] = { "fault_locks", "per-VMA locks (Linux 6.4)", "locked_fault gup_",
				  "lock_vma_under_rcu" },
	[FEATURE_VCPU_FLUSHES] = { "vcpu_flushes", "the kvm module, loaded first", "vcpu_", "" },
	[FEATURE_PATCH] = { "patch", "the tlbhush patch series", "policy_", "" },
};

#define for_each_word(word, length, list)					\
	for (const char *word = list; (length = strcspn(word, " "));		\
	     word += length + (word[length] == ' '))

static enum feature feature_of(const struct bpf_program *program)
{
	size_t length;

	for (enum feature feature = 0; feature < NR_FEATURES; feature++)
		for_each_word(prefix, length, features[feature].programs)
			if (!strncmp(bpf_program__name(program), prefix, length))
				return feature;
	errx(1, "program %s belongs to no feature", bpf_program__name(program));
}

static bool has_function(const struct btf *btf, const char *name)
{
	return btf__find_by_name_kind(btf, name, BTF_KIND_FUNC) > 0;
}

/* The kernel function that a program probes, or NULL. */
static const char *probed_function(const struct bpf_program *program)
{
	const char *section = bpf_program__section_name(program);

	return section[0] == 'f' || section[0] == 'k' ? strchr(section, '/') + 1 : NULL;
}

/* One fentry program without its function would fail the whole load. */
static void find_features(struct probes *probes)
{
	struct btf *btf = btf__parse_raw(KERNEL_BTF);
	struct tlbhush_bpf *bpf = probes->bpf;
	struct bpf_program *program;
	size_t length;

	if (!btf)
		errx(1, "cannot read %s: use a kernel with CONFIG_DEBUG_INFO_BTF=y", KERNEL_BTF);
	for (enum feature feature = 0; feature < NR_FEATURES; feature++)
		for_each_word(name, length, features[feature].functions)
			probes->has[feature] &= has_function(btf, strndupa(name, length));

	bpf_object__for_each_program(program, bpf->obj) {
		enum feature feature = feature_of(program);
		const char *function = probed_function(program);

		/* KVM is a module, so only attaching can tell. */
		if (!function || feature == FEATURE_VCPU_FLUSHES || has_function(btf, function))
			continue;
		/* Without CONFIG_PARAVIRT, the sender is inlined in its wrapper. */
		if (program == bpf->progs.send_begin || program == bpf->progs.send_end)
			bpf_program__set_attach_target(program, 0, "flush_tlb_multi");
		else
			probes->has[feature] = false;
	}
	btf__free(btf);
}

static int load(struct probes *probes, const struct settings *settings)
{
	__u32 pairs = probes->nr_cpus * probes->nr_cpus;
	struct bpf_program *program;
	struct tlbhush_bpf *bpf;

	tlbhush_bpf__destroy(probes->bpf);
	bpf = tlbhush_bpf__open();
	if (!bpf)
		err(1, "cannot open the probes");
	probes->bpf = bpf;
	find_features(probes);
	bpf_object__for_each_program(program, bpf->obj)
		bpf_program__set_autoload(program, probes->has[feature_of(program)]);

	bpf->rodata->settings = *settings;
	bpf_map__set_max_entries(bpf->maps.sends, probes->nr_cpus);
	if (pairs < bpf_map__max_entries(bpf->maps.matrix))
		bpf_map__set_max_entries(bpf->maps.matrix, pairs);
	return tlbhush_bpf__load(bpf);
}

static void give_up(int error)
{
	if (error == EPERM || error == EACCES)
		errx(1, "not allowed to load BPF probes: run as root (sudo), without kernel lockdown");
	errx(1, "cannot load the probes (%s): they need Linux 6.1 or later with %s; %s",
	     strerror(error), features[FEATURE_SHOOTDOWNS].needs, "TLBHUSH_DEBUG=1 shows why");
}

static void attach(struct probes *probes)
{
	struct bpf_object_skeleton *skeleton = probes->bpf->skeleton;
	struct bpf_prog_skeleton *slot, *end = skeleton->progs + skeleton->prog_cnt;

	for (slot = skeleton->progs; slot < end; slot++) {
		enum feature feature = feature_of(*slot->prog);

		if (!probes->has[feature] || *slot->prog == probes->bpf->progs.read_faults)
			continue;
		/* Older kernels inline the probed function, as a call of this one. */
		if (feature == FEATURE_VCPU_FLUSHES)
			*slot->link = bpf_program__attach_kprobe(*slot->prog, false,
								 "kvm_make_all_cpus_request_except");
		*slot->link = *slot->link ?: bpf_program__attach(*slot->prog);
		if (!*slot->link && feature == FEATURE_SHOOTDOWNS)
			give_up(errno);
		probes->has[feature] = *slot->link;
	}
	/* Half of a pair would leave marks on tasks that nothing clears. */
	for (slot = skeleton->progs; slot < end; slot++) {
		if (!probes->has[feature_of(*slot->prog)]) {
			bpf_link__destroy(*slot->link);
			*slot->link = NULL;
		}
	}
}

void probes_attach(struct probes *probes, const struct settings *settings)
{
	int error;

	if (!getenv("TLBHUSH_DEBUG"))
		libbpf_set_print(NULL);
	*probes = (struct probes){ .nr_cpus = libbpf_num_possible_cpus() };
	if (probes->nr_cpus < 1 || probes->nr_cpus > MAX_CPUS)
		errx(1, "cannot watch %d CPUs: the limit is %d", probes->nr_cpus, MAX_CPUS);
	memset(probes->has, true, sizeof(probes->has));
	/* The kernel's fault counters know nothing of a filter. */
	probes->has[FEATURE_FAULTS] = !is_filtered(settings);
	probes->has[FEATURE_FAULT_LOCKS] = !is_filtered(settings);

	error = load(probes, settings);
	/* Only the verifier can tell whether it finds the address of those counters. */
	if (error && error != -EPERM && probes->has[FEATURE_FAULTS]) {
		probes->has[FEATURE_FAULTS] = false;
		probes->has[FEATURE_FAULT_LOCKS] = false;
		error = load(probes, settings);
	}
	if (error || !probes->has[FEATURE_SHOOTDOWNS])
		give_up(error ? -error : ENOENT);
	attach(probes);
	probes->has[FEATURE_HINT_FAULTS] &= probes->has[FEATURE_FAULTS];

	/* Give back what parsing BTF took, then never unmap: that could be a shootdown. */
	malloc_trim(0);
	mallopt(M_TRIM_THRESHOLD, -1);
	mallopt(M_MMAP_MAX, 0);
}

__u64 probes_missed(const struct probes *probes)
{
	struct bpf_program *program;
	__u64 missed = 0;

	bpf_object__for_each_program(program, probes->bpf->obj) {
		struct bpf_prog_info info = {};
		__u32 size = sizeof(info);

		if (!bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &size))
			missed += info.recursion_misses;
	}
	return missed;
}
