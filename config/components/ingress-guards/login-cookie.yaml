# Keeps a visitor's login cookie from the pod behind a route. A route itself can remove only all cookies, which breaks
# Jupyter and RStudio.
apiVersion: networking.istio.io/v1alpha3
kind: EnvoyFilter
metadata:
  name: CONTROLLER-login-cookie
  namespace: istio-system
  labels: {app.kubernetes.io/name: kubeflow-ingress-guards}
  # Tells kubectl routing that this filter refuses no request.
  annotations: {routing.kubeflow.org/harmless: "true"}
spec:
  workloadSelector:
    labels: {istio: ingressgateway}
  configPatches:
    - applyTo: HTTP_FILTER
      match:
        context: GATEWAY
        listener:
          filterChain:
            filter:
              name: envoy.filters.network.http_connection_manager
              subFilter: {name: envoy.filters.http.router}
      patch:
        # Here the login has read the cookie, and :path is the normalized, not yet rewritten one that routes match.
        operation: INSERT_BEFORE
        value:
          name: CONTROLLER-login-cookie
          typed_config:
            "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
            default_source_code:
              inline_string: |
                local prefixes = [[|PREFIXES|]]
                local login = "oauth2_proxy_kubeflow"

                -- The prefix "/" does not count, since the login's own routes need the cookie.
                local function isOurs(path)
                  for prefix in prefixes:gmatch("/[^/|,%s][^|,%s]*") do
                    local start = prefix:gsub("/+$", "") .. "/"
                    if path:sub(1, #start) == start then return true end
                  end
                end

                -- oauth2-proxy numbers the parts of a large cookie, and sets a CSRF cookie during a login.
                local function isLogin(cookie)
                  local suffix = cookie:match("^" .. login .. "([^=%s]*)")
                  return suffix and (suffix == "" or suffix:find("^_%d+$") or suffix:find("^_.*csrf"))
                end

                function envoy_on_request(handle)
                  local headers = handle:headers()
                  local cookies = headers:get("cookie")
                  if not cookies or not isOurs(headers:get(":path") or "") then return end
                  local kept = {}
                  -- Envoy joins repeated headers with a comma.
                  for cookie in cookies:gsub("," .. login, ";" .. login):gmatch("[^;%s][^;]*") do
                    if not isLogin(cookie) then table.insert(kept, cookie) end
                  end
                  headers:remove("cookie")
                  if #kept > 0 then headers:add("cookie", table.concat(kept, "; ")) end
                end
