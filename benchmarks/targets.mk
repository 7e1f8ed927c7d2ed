# Each target prints its tables and rewrites its figures in docs/benchmarks.md. BENCH_FLAGS=--help lists the options.
# Once installed, servers and peers run without a network, where the system allows it. The seal needs loopback.
LOOPBACK_ONLY = unshare -rn sh -c 'ip link set lo up && exec "$$@"' sh
BENCH_OFFLINE = $(if $(shell $(LOOPBACK_ONLY) echo works 2>/dev/null),$(LOOPBACK_ONLY))

.PHONY: bench bench-accuracy bench-speed bench-install

# One after the other even under -j, since timings need the machine to themselves.
bench: bench-install
	$(BENCH_OFFLINE) $(BIN)/python -m benchmarks.accuracy $(BENCH_FLAGS)
	$(BENCH_OFFLINE) $(BIN)/python -m benchmarks.speed $(BENCH_FLAGS)

bench-accuracy bench-speed: bench-%: bench-install
	$(BENCH_OFFLINE) $(BIN)/python -m benchmarks.$* $(BENCH_FLAGS)

bench-install: .venv/ready
	$(BIN)/python -m benchmarks.install
