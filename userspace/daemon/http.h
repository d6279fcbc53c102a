/* SPDX-License-Identifier: GPL-2.0 */
/* Serves /metrics from the daemon's one thread. */
#ifndef TLBHUSH_HTTP_H
#define TLBHUSH_HTTP_H

/* @address is HOST:PORT. Returns what to poll before http_serve(). */
int http_listen(char *address);
/* Returns how many seconds may pass until the next call. */
double http_serve(void);

#endif
