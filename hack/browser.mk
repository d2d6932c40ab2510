# make test-browser and make test-recipes: the tests in e2e/browser, which drive Chromium through a real login.
CHROMIUM ?= chromium
OAUTH2_PROXY_VERSION := 7.15.1
OAUTH2_PROXY := .tools/oauth2-proxy-$(OAUTH2_PROXY_VERSION)/bin/oauth2-proxy
STREAMLIT_VERSION := 1.65.0
SPARK_VERSION := 3.5.5
APPS := .tools/apps-streamlit-$(STREAMLIT_VERSION)-spark-$(SPARK_VERSION)
BROWSER_TEST = CHROMIUM="$(CHROMIUM)" OAUTH2_PROXY="$(CURDIR)/$(OAUTH2_PROXY)" go -C e2e test -count=1 -timeout 20m

.PHONY: test-browser test-recipes has-chromium

test-browser: has-chromium $(ENV) build $(OAUTH2_PROXY) ## Test profile hosts and stopped servers in Chromium, behind oauth2-proxy
	$(BROWSER_TEST) -tags browser $(TESTFLAGS) ./browser

test-recipes: has-chromium $(ENV) build $(OAUTH2_PROXY) $(APPS)/bin/streamlit ## Test the recipes for extra ports with real Streamlit, TensorBoard and Spark
	APPS="$(CURDIR)/$(APPS)" $(BROWSER_TEST) -tags browser,recipes -run Recipes $(TESTFLAGS) ./browser

# conda-forge has no Chromium, and Debian's needs too many libraries to be unpacked into .tools.
has-chromium:
	@command -v "$(CHROMIUM)" >/dev/null || { echo "No $(CHROMIUM) found. Run apt-get install chromium, or set CHROMIUM to Chromium or Chrome." >&2; exit 1; }

$(OAUTH2_PROXY): | $(ENV)
	"$(CONDA)" create --yes --prefix "$(TOOLS)/oauth2-proxy-$(OAUTH2_PROXY_VERSION)" --override-channels --channel conda-forge oauth2-proxy=$(OAUTH2_PROXY_VERSION)

$(APPS)/bin/streamlit: | $(ENV)
	"$(CONDA)" create --yes --prefix "$(CURDIR)/$(APPS)" --override-channels --channel conda-forge \
		python=3.12 openjdk=17 streamlit=$(STREAMLIT_VERSION) pyspark=$(SPARK_VERSION)
