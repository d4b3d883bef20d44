# `make demo` installs what is missing, builds, runs the layered example and draws a picture.

DEMO_FOLDER = $(abspath $(BUILD))/demo

.PHONY: demo
demo:
	@$(PACKAGES) install $(BUILD_GROUPS)
	@$(PACKAGES) install view || echo "Going on without them: the job runs, but cannot be drawn."
	@$(MAKE) $(PARALLEL) all
	$(BUILD)/bin/isofd-coord config/examples/layered.yaml --overwrite \
	    --set 'output.directory="$(DEMO_FOLDER)"'
	@$(BUILD)/bin/isofd-view plot $(BUILD)/demo -o $(BUILD)/demo.png > /dev/null
	@echo "The results are in $(BUILD)/demo, and a picture of the wave is in $(BUILD)/demo.png"
