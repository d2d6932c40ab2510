# Prometheus and promtool, for the tests in e2e/monitoring. conda-forge has no promtool, so both come from the
# distribution. Its packages are unpacked, not installed, so nothing is started.
PROMETHEUS := .tools/prometheus/.installed

test-slow: $(PROMETHEUS)

ifneq ($(shell command -v apt-get),)
# apt gets lists of its own, since the machine's may be missing or stale. After Debian 12, promtool is a package of its own.
$(PROMETHEUS): APT_OPTIONS = -qq -o Dir::State::Lists="$(TOOLS)/prometheus/apt/lists" -o Dir::Cache="$(TOOLS)/prometheus/apt" -o APT::Sandbox::User=root
$(PROMETHEUS):
	@echo "== unpack Prometheus and promtool into .tools/prometheus"
	rm -rf .tools/prometheus
	mkdir -p .tools/prometheus/apt/lists/partial
	cd .tools/prometheus/apt && apt-get $(APT_OPTIONS) update && \
		apt-get $(APT_OPTIONS) download prometheus $$(apt-cache $(APT_OPTIONS) pkgnames promtool)
	for package in .tools/prometheus/apt/*.deb; do dpkg -x "$$package" .tools/prometheus || exit; done
	rm -rf .tools/prometheus/apt
	@touch $@
else
$(PROMETHEUS):
	mkdir -p .tools/prometheus/usr/bin
	@for program in prometheus promtool; do \
		path=$$(command -v $$program) || { echo "Without apt-get, the tests need $$program on your PATH." >&2; exit 1; }; \
		ln -sf "$$path" .tools/prometheus/usr/bin/; done
	@touch $@
endif
