// SPDX-License-Identifier: GPL-2.0
/*
 * The observer's probes, as one object.
 *
 * It must load with bpftool alone, which cannot leave a program out. So a
 * function that some kernels lack, or that has too many arguments for fentry
 * in Linux 6.1, gets a kprobe: that loads anywhere, and at worst fails to attach.
 */
#include "kernel.h"
#include "observer.h"

#include "maps.h"
#include "process.h"
#include "cause.h"
#include "flush.h"
#include "migrate.h"
#include "fault.h"

char LICENSE[] SEC("license") = "GPL";
