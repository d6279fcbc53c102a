// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "program.h"
#include "socket.h"

struct sockaddr_un socket_address(const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	if (!*path || strlen(path) >= sizeof(address.sun_path))
		errx(EXIT_USAGE, "a socket's path has 1 to %zu bytes", sizeof(address.sun_path) - 1);
	memcpy(address.sun_path, path, strlen(path));
	return address;
}
