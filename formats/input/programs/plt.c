#ifdef HAVE_LIBELF
#include "formats/input/programs/plt.h"

#include "formats/input/programs/elf_tables.h"
#include "util/bytes.h"
#include "util/map.h"

#define STUB_SIZE 16
#define TABLE_MAX_SIZE (64 << 20)

static Elf_Scn *find_section(Elf *elf, const GElf_Ehdr *header, const char *name, GElf_Shdr *ret)
{
	Elf_Data *names =
		section_data(elf_getscn(elf, header->e_shstrndx), SHT_STRTAB, TABLE_MAX_SIZE);
	size_t size = strlen(name) + 1;

	for (Elf_Scn *section = NULL; names && (section = elf_nextscn(elf, section));) {
		if (gelf_getshdr(section, ret) && ret->sh_name + (uint64_t)size <= names->d_size &&
		    memcmp((char *)names->d_buf + ret->sh_name, name, size) == 0)
			return section;
	}
	return NULL;
}

/* These give the slot that the stub with CODE at ADDRESS jumps through, or 0. */

static uint64_t slot_on_x86(const uint8_t *code, uint64_t address)
{
	/* endbr64 and the prefix bnd may come before jmp *slot(%rip). */
	size_t at = load_u32(code, false) == 0xfa1e0ff3 ? 4 : 0;

	at += code[at] == 0xf2;
	if (load_u16(code + at, false) != 0x25ff)
		return 0;
	return address + at + 6 + sign_extend(load_u32(code + at + 2, false), 4);
}

static uint64_t slot_on_arm64(const uint8_t *code, uint64_t address)
{
	/* adrp x16, page; ldr x17, [x16, offset] */
	uint32_t adrp = load_u32(code, false), ldr = load_u32(code + 4, false);
	uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);

	if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
		return 0;
	pages = (pages ^ 1 << 20) - (1 << 20);
	return (address & ~0xfffULL) + (pages << 12) + (uint64_t)(ldr >> 10 & 0xfff) * 8;
}

static void add_stubs(struct elf_file *file, Elf *elf, const GElf_Ehdr *header,
		      const char *section_name, const struct map *slots)
{
	bool is_x86 = header->e_machine == EM_X86_64;
	GElf_Shdr about = { 0 };
	Elf_Data *code = section_data(find_section(elf, header, section_name, &about), SHT_PROGBITS,
				      TABLE_MAX_SIZE);

	/* On arm64, branch protection makes the stubs longer. */
	for (size_t at = 0; code && at + STUB_SIZE <= code->d_size; at += is_x86 ? STUB_SIZE : 4) {
		uint64_t start = about.sh_addr + at;
		uint64_t slot =
			(is_x86 ? slot_on_x86 : slot_on_arm64)((uint8_t *)code->d_buf + at, start);
		const char **name = slot ? map_find(slots, MAP_KEY(slot)) : NULL;

		if (name)
			*VECTOR_PUSH(&file->functions) =
				(struct elf_function){ start, start + STUB_SIZE, *name,
						       .has_size = true, .is_stub = true };
	}
}

void elf_add_stubs(struct elf_file *file, Elf *elf, const GElf_Ehdr *header)
{
	if (header->e_machine != EM_X86_64 && header->e_machine != EM_AARCH64)
		return;

	GElf_Shdr about = { 0 };
	Elf_Data *relocations = section_data(find_section(elf, header, ".rela.plt", &about),
					     SHT_RELA, TABLE_MAX_SIZE);
	struct elf_symbols imports;
	struct map slots;
	GElf_Rela relocation;
	GElf_Sym symbol;

	if (!relocations || !elf_symbols_read(elf, elf_getscn(elf, about.sh_link), &imports))
		return;
	file->stub_names = imports.names;
	map_init(&slots, 1, sizeof(const char *));
	for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
		const char *name =
			elf_symbols_get(&imports, GELF_R_SYM(relocation.r_info), &symbol);

		if (name && *name)
			*(const char **)map_insert(&slots, MAP_KEY(relocation.r_offset)) = name;
	}
	add_stubs(file, elf, header, ".plt", &slots);
	add_stubs(file, elf, header, ".plt.sec", &slots);
	map_deinit(&slots);
}
#endif
