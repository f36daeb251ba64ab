#include "analyzer/cli/command.h"

static struct error *report_main(int argc UNUSED, char **argv UNUSED, enum status *status UNUSED)
{
	return error_new("report is not built yet");
}

const struct command report_command = { "report", "every table, a workbook and a page of charts",
					report_main };
