# The benchmarks, and the checks that take minutes or large downloads. docs/figures.md has their results.

FIGURES := bench bench-farm bench-report \
	check-boards check-farm check-aarch32 check-cortex-m check-pipeline check-compare check-export \
	check-loops check-patch check-tools check-compilers check-run check-linux check-probes check-report
.PHONY: figures figure-tools check-gem5 $(FIGURES)
.NOTPARALLEL:

# Whole simulated campaigns, named ISA.CPU.db.
CAMPAIGNS := $(SOURCES)/campaigns
A57 := $(CAMPAIGNS)/a64.cortex-a57.db
V2 := $(CAMPAIGNS)/a64.neoverse-v2.db
A55 := $(CAMPAIGNS)/a64.cortex-a55.db
N1 := $(CAMPAIGNS)/a64.neoverse-n1.db
# The cores whose exports `check-loops` judges.
CORES ?= cortex-a57 neoverse-v2 cortex-a55 neoverse-n1 cortex-a53 cortex-a510
export BAREBENCH_SOURCES := $(abspath $(SOURCES))
SLOW_TESTS := $(CARGO) test --release --locked --tests -- --include-ignored --nocapture

figures: $(FIGURES)
$(FIGURES): figure-tools

figure-tools:
	@scripts/setup.sh --figures

$(BAREBENCH): build ;

$(CAMPAIGNS)/%.db: $(BAREBENCH)
	mkdir -p $(@D)
	rm -f $@.part*
	$(BAREBENCH) measure --all $(if $(filter a64.%,$*),--pipeline) \
		--isa $(basename $*) --board sim:$(subst .,,$(suffix $*)) -o $@.part >/dev/null
	mv $@.part $@

bench:
	$(CARGO) bench --locked --bench a64
	$(SLOW_TESTS) floats_normal_in_every_form

bench-farm:
	$(CARGO) bench --locked --bench farm

# Ten whole campaigns: two, five times each.
bench-report: $(A57) $(V2)
	$(BAREBENCH) report $(foreach copy,1 2 3 4 5,$(A57) $(V2)) --format html -o $(BUILD)/ten.html
	wc -c $(BUILD)/ten.html
	node tests/browser/speed.js $(BUILD)/ten.html

check-boards:
	scripts/device-trees.sh $(SOURCES)
	DEVICE_TREES=$(abspath $(SOURCES))/device-trees $(SLOW_TESTS) each_board_has replaces_itself flash::

check-farm:
	WHOLE_CAMPAIGN=1 $(SLOW_TESTS) farm:: consoles::

check-aarch32:
	$(SLOW_TESTS) aarch32::

check-cortex-m:
	$(SLOW_TESTS) cortex_m::

check-pipeline:
	$(SLOW_TESTS) pipeline::

check-compare: $(A57)
	for cpu in cortex-a57 cortex-a55; do $(BAREBENCH) compare $(A57) --llvm $$cpu | tail -n 1; done
	$(SLOW_TESTS) compare::

# Every campaign in the folder is checked, so a copy of your own can join them.
check-export: $(A57) $(V2) $(CAMPAIGNS)/t32.cortex-a57.db
	scripts/llvm-tables.sh $(SOURCES)
	scripts/gcc-genautomata.sh $(SOURCES)
	$(SLOW_TESTS) export::readers

check-loops: $(CORES:%=$(CAMPAIGNS)/a64.%.db)
	scripts/llvm-tables.sh $(SOURCES)
	scripts/arm64-libraries.sh $(SOURCES)
	CORES="$(CORES)" $(SLOW_TESTS) export::loops

check-patch: $(A57) $(V2) $(A55) $(N1)
	scripts/llvm-tables.sh $(SOURCES)
	$(SLOW_TESTS) export::real_patch

check-tools: $(A57) $(V2) $(A55)
	python3 -m venv $(SOURCES)/python
	$(SOURCES)/python/bin/pip install --quiet osaca==0.7.1 slothy==0.2.2
	$(SLOW_TESTS) export::others

check-compilers: $(A57) $(V2) $(A55)
	scripts/llvm-tables.sh $(SOURCES)
	scripts/gcc-genautomata.sh $(SOURCES)
	scripts/arm64-libraries.sh $(SOURCES)
	$(SLOW_TESTS) export::compilers

check-run:
	scripts/arm64-libraries.sh $(SOURCES)
	$(SLOW_TESTS) --test-threads 1 real_code::

check-linux:
	scripts/linux-kernel.sh $(SOURCES)
	scripts/cross-build.sh $(SOURCES)
	$(SLOW_TESTS) linux::
	$(SLOW_TESTS) shared_machine

check-probes:
	$(SLOW_TESTS) probe:: published_curves

check-report: $(A57) $(V2) $(A55)
	$(SLOW_TESTS) workings:: search:: html::

# Not among the figures, since gem5 is not packaged. GEM5 is its folder or its gem5.opt.
check-gem5: setup
	$(if $(GEM5),,$(error name a built gem5 24, as in `make check-gem5 GEM5=~/gem5`))
	GEM5=$(abspath $(wildcard $(GEM5))) $(CARGO) test --locked --test e2e -- --ignored --nocapture gem5::
