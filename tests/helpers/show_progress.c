/* Shows the progress of two passes, for longer than the bar waits before it appears. */
#include <unistd.h>

#include "analyzer/cli/command.h"

#define STEPS 20
#define STEP_US 60000

int main(void)
{
	for (unsigned int step = 0; step < 2 * STEPS; step++) {
		progress_show(step % STEPS + 1, STEPS);
		usleep(STEP_US);
	}
	progress_clear();
	return 0;
}
