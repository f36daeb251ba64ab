/* A program under --symfs: its functions, and their names. */
#include <fcntl.h>
#include <unistd.h>

#include "formats/input/programs/elf_reader.h"
#include "formats/input/programs/symfs.h"
#include "tools/fuzz/harness/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = open(fuzz_file(data, size), O_RDONLY);
	SCOPED(names) struct names *names = names_create();
	SCOPED(elf_file) struct elf_file *file = elf_file_read(fd, names);
	uint64_t address;

	close(fd);
	if (!file)
		return 0;
	elf_file_address(file, size / 2, &address);
	/* Each function has to be found at its start, and to have a name that fits a frame. */
	VECTOR_EACH(function, &file->functions) {
		if (function->start < function->end &&
		    elf_file_function(file, function->start) != function)
			abort();
		if (strlen(function_name_shown(names, function->name)) > FRAME_NAME_MAX)
			abort();
	}
	return 0;
}
