/* SPDX-License-Identifier: GPL-2.0 */
/* The Unix socket: sends everyone the same lines, and waits for nobody. */
#ifndef TLBHUSH_CLIENTS_H
#define TLBHUSH_CLIENTS_H

#include <sys/types.h>

struct client_counts {
	long connected;
	long dropped;
};

/* The socket is removed at exit. Returns what to poll before clients_serve(). */
int clients_listen(const char *path, gid_t group);
/* What each client gets first. */
void clients_greet_with(const char *line);
void clients_serve(void);
/* Takes over @text, which is from malloc(). */
void clients_send(char *text, size_t size);
struct client_counts clients_count(void);

#endif
