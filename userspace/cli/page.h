/* SPDX-License-Identifier: GPL-2.0 */
/* The report's page: report.html and report.js, built in, around its data. */
#ifndef TLBHUSH_PAGE_H
#define TLBHUSH_PAGE_H

#include "tree.h"

void page_write(FILE *out, struct json_object *data);

#endif
