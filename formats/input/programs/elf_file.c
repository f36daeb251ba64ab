#include "formats/input/programs/elf_file.h"

void elf_file_destroy(struct elf_file *file)
{
	free(file->segments.at);
	free(file->functions.at);
	free(file->names);
	free(file->stub_names);
	free(file);
}

bool elf_file_address(const struct elf_file *file, uint64_t offset, uint64_t *ret)
{
	VECTOR_EACH(segment, &file->segments) {
		if (offset >= segment->offset && offset - segment->offset < segment->size) {
			*ret = offset - segment->offset + segment->address;
			return true;
		}
	}
	return false;
}

struct elf_function *elf_file_function(const struct elf_file *file, uint64_t address)
{
	struct elf_function *all = file->functions.at;
	size_t below = COUNT_BEFORE(all, file->functions.count, item->start <= address);

	return below && address < all[below - 1].end ? &all[below - 1] : NULL;
}
