/* The sections of an ELF file that libelf may safely be asked to load. */
#ifndef FORMATS_INPUT_PROGRAMS_ELF_TABLES_H
#define FORMATS_INPUT_PROGRAMS_ELF_TABLES_H

#include <gelf.h>
#include <stdbool.h>

#include "util/memory.h"

/* For a table of symbols, and for their names. */
#define ELF_SECTION_MAX_SIZE (512 << 20)

/* NULL unless SECTION, which may be NULL, is of TYPE and has no more than MAX_SIZE bytes. */
static inline Elf_Data *section_data(Elf_Scn *section, uint32_t type, uint64_t max_size)
{
	GElf_Shdr header;

	if (!gelf_getshdr(section, &header) || header.sh_type != type ||
	    header.sh_size > max_size || header.sh_flags & SHF_COMPRESSED)
		return NULL;

	Elf_Data *data = elf_getdata(section, NULL);

	return data && data->d_buf ? data : NULL;
}

struct elf_symbols {
	Elf_Data *symbols;
	char *names; /* a copy that ends in a NUL, for the caller to free */
	size_t names_size;
};

static inline bool elf_symbols_read(Elf *elf, Elf_Scn *table, struct elf_symbols *ret)
{
	GElf_Shdr header;

	if (!gelf_getshdr(table, &header))
		return false;

	Elf_Data *symbols = section_data(table, header.sh_type, ELF_SECTION_MAX_SIZE);
	Elf_Data *names =
		section_data(elf_getscn(elf, header.sh_link), SHT_STRTAB, ELF_SECTION_MAX_SIZE);

	if (!symbols || !names)
		return false;
	*ret = (struct elf_symbols){ symbols, xcalloc(names->d_size + 1, 1), names->d_size };
	memcpy(ret->names, names->d_buf, names->d_size);
	return true;
}

/* The name of the symbol at INDEX, or NULL past the last. */
static inline const char *elf_symbols_get(const struct elf_symbols *table, uint32_t index,
					  GElf_Sym *ret)
{
	if (index > INT32_MAX || !gelf_getsym(table->symbols, (int)index, ret))
		return NULL;
	return table->names + MIN(ret->st_name, table->names_size);
}

#endif
