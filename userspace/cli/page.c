// SPDX-License-Identifier: GPL-2.0
#include "page.h"

asm(".pushsection .rodata\n"
	"report_html: .incbin \"cli/report.html\"; .byte 0\n"
	"report_js: .incbin \"cli/report.js\"; .byte 0\n"
	".popsection");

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
