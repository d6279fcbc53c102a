// SPDX-License-Identifier: GPL-2.0
#include "page.h"

static const char report_html[] = {
#embed "report.html" suffix(, 0)
};

static const char report_js[] = {
#embed "report.js" suffix(, 0)
};

void page_write(FILE *out, struct json_object *data)
{
	fprintf(out, "%s<script>\nconst data = ", report_html);
	/* A "<" can only be in a string, where it could end the script element. */
	for (const char *c = tree_text(data); *c; c++) {
		if (*c == '<')
			fputs("\\u003c", out);
		else
			fputc(*c, out);
	}
	fprintf(out, ";\n%s</script>\n", report_js);
}
