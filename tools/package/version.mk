# In a git checkout, --version adds the commit. Only the two files that print it are given that longer
# text, so a new commit recompiles nothing else, and no file that the programs write depends on it.
VERSION_OBJECTS := $(BUILD)/$(MAIN:.c=.o) $(BUILD)/tools/record/main.o

$(BUILD)/version: always
	@mkdir -p $(@D)
	@text=$$(tools/package/version.sh $(VERSION)) && { echo "$$text" | cmp -s - $@ || echo "$$text" >$@; }

$(VERSION_OBJECTS): $(BUILD)/version
$(VERSION_OBJECTS): EXTRA_CPPFLAGS = -UFTALLY_VERSION -DFTALLY_VERSION="\"$$(cat $(BUILD)/version)\""
