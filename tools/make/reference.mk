# `make reference` renews the part of docs/run-file.md that is made from the table of keys.

$(BUILD)/tools/reference: $(BUILD)/obj/tools/packaging/reference.o $(call archives,config proto)
	$(call link)

.PHONY: reference
reference: $(BUILD)/tools/reference
	{ sed '/^<!-- The rest of this page/q' docs/run-file.md && echo && $<; } > $(BUILD)/run-file.md
	cp $(BUILD)/run-file.md docs/run-file.md
