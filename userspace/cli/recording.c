// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "observer.h"
#include "program.h"
#include "recording.h"
#include "sample.h"
#include "socket.h"

/* json-c needs nearly a kilobyte for each, however few bytes spell it. */
#define LINE_OBJECTS_MAX	150000
#define READ_SIZE		(64 << 10)

static void reject(const struct recording *recording, const char *why)
{
	if (!recording->header)
		errx(1, "%s is not a tlbhush recording", recording->path);
	errx(1, "%s is damaged at line %ld: %s", recording->path, recording->line, why);
}

static void check_size(const struct recording *recording, size_t size)
{
	if (!recording->live && size > RECORDING_MAX)
		errx(1, "%s is too large: the limit is %ld MB", recording->path, RECORDING_MAX >> 20);
}

/* False if there is no more for now. */
static bool fill(struct recording *recording)
{
	size_t kept = recording->end - recording->start;
	ssize_t got;

	if (recording->start)
		memmove(recording->buffer, recording->buffer + recording->start, kept);
	recording->start = 0;
	recording->end = kept;
	if (kept > RECORDING_LINE_MAX) {
		recording->line++;
		reject(recording, "the line is longer than 4 MB");
	}
	got = read(recording->fd, recording->buffer + kept, READ_SIZE);
	if (got < 0 && errno == EAGAIN)
		return false;
	if (got < 0)
		err(1, "cannot read %s", recording->path);
	recording->end += got;
	recording->total += got;
	recording->ended = !got;
	check_size(recording, recording->total);
	return got;
}

static json_object *parse(struct recording *recording, const char *text, size_t length)
{
	json_object *line;
	size_t objects = 0;

	for (size_t i = 0; i < length; i++)
		objects += text[i] == '{' || text[i] == '[';
	if (objects > LINE_OBJECTS_MAX)
		reject(recording, "the line has too many objects");
	json_tokener_reset(recording->parser);
	line = json_tokener_parse_ex(recording->parser, text, length);
	if (json_tokener_get_parse_end(recording->parser) != length || !tree_get(line, "type"))
		reject(recording, "not a JSON object with a type");
	return line;
}

/* A last line with no newline was cut short, and is left out. */
static json_object *next_line(struct recording *recording)
{
	for (;;) {
		char *text = recording->buffer + recording->start;
		char *newline = memchr(text, '\n', recording->end - recording->start);

		if (!newline) {
			if (!fill(recording))
				return NULL;
			continue;
		}
		recording->line++;
		recording->start += newline + 1 - text;
		if (text + strspn(text, " \t\r") < newline)
			return parse(recording, text, newline - text);
	}
}

bool line_is(json_object *line, const char *type)
{
	return !strcmp(tree_string(line, "type"), type);
}

static bool adds_up(json_object *sample, const char *path)
{
	int64_t left = tree_int(sample, "shootdowns.total");

	tree_for_each(count, tree_get(sample, path)) {
		if (member_int(count) < 0 || member_int(count) > left)
			return false;
		left -= member_int(count);
	}
	return !left && tree_first(tree_get(sample, path));
}

static void check_sample(const struct recording *recording, json_object *sample)
{
	double seconds = tree_real(sample, "seconds"), time = tree_real(sample, "time");

	if (!(seconds > 0 && seconds < 1e9 && time > 0 && time < 1e11))
		reject(recording, "the sample has no time or no length");
	if (!adds_up(sample, "shootdowns.by_cause") || !adds_up(sample, "shootdowns.by_cpu"))
		reject(recording, "the shootdowns do not add up");
}

json_object *recording_next(struct recording *recording)
{
	json_object *line;

	while ((line = next_line(recording))) {
		if (line_is(line, "header"))
			reject(recording, "a second recording starts here");
		if (line_is(line, "sample"))
			check_sample(recording, line);
		if (line_is(line, "sample") || line_is(line, "event"))
			return line;
		/* Later releases may add other types. */
		recording->complete |= line_is(line, "end");
		json_object_put(line);
	}
	return NULL;
}

static int connect_daemon(const char *path)
{
	struct sockaddr_un address = socket_address(path);
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (connect(fd, &address, sizeof(address)))
		err(1, "cannot connect to %s (%s)", path,
		    errno == EACCES ? "join its group, or use sudo" : "is tlbhushd running?");
	return fd;
}

void recording_open(struct recording *recording, const char *path)
{
	json_object *header;
	struct stat status;

	if (stat(path, &status))
		err(1, "cannot read %s", path);
	*recording = (struct recording){
		.path = path,
		.live = S_ISSOCK(status.st_mode),
		.parser = json_tokener_new(),
		.buffer = allocate(1, RECORDING_LINE_MAX + READ_SIZE),
	};
	json_tokener_set_flags(recording->parser, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
	check_size(recording, status.st_size);
	recording->fd = recording->live ? connect_daemon(path) : open(path, O_RDONLY | O_CLOEXEC);
	if (recording->fd < 0)
		err(1, "cannot read %s", path);

	header = next_line(recording);
	if (!line_is(header, "header") || strcmp(tree_string(header, "format"), STREAM_FORMAT))
		reject(recording, "no header");
	recording->header = header;
	if (tree_int(header, "version") != STREAM_VERSION)
		errx(1, "%s has format version %ld, and this tlbhush reads version %d", path,
		     (long)tree_int(header, "version"), STREAM_VERSION);
	if (tree_int(header, "cpus") < 1 || tree_int(header, "cpus") > MAX_CPUS)
		reject(recording, "the number of CPUs is not from 1 to 4096");
	if (recording->live)
		fcntl(recording->fd, F_SETFL, O_NONBLOCK);
}
