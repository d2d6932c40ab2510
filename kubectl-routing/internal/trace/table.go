package trace

import (
	"context"
	"slices"

	"github.com/kubeflowrouting/kubeflow-routing/internal/match"
)

// routeTable holds what one gateway serves, so that a request meets only the routes that it might match.
type routeTable struct {
	gateway runningGateway
	// byHost and byPrefix have each route under every one of its hosts, as the route spells it.
	byHost   map[string][]*candidate
	byPrefix map[hostAndPrefix][]*candidate
}

type hostAndPrefix struct{ host, prefix string }

// tablesBeside returns the gateway's table, and those of the gateways that share its pods.
func (t *tracer) tablesBeside(ctx context.Context, gateway runningGateway) []*routeTable {
	return remember(t, gateway.name, func() []*routeTable {
		all := remember(t, "", func() []*routeTable { return t.buildTables(ctx) })
		return slices.DeleteFunc(slices.Clone(all), func(table *routeTable) bool { return !gateway.is(table.gateway) })
	})
}

func (t *tracer) buildTables(ctx context.Context) (all []*routeTable) {
	byName := map[string]*routeTable{}
	for _, attached := range t.candidates(ctx, t.all, match.Request{}) {
		gateway := t.runningGatewayOf(ctx, attached)
		if byName[gateway.name] == nil {
			byName[gateway.name] = &routeTable{gateway, map[string][]*candidate{}, map[hostAndPrefix][]*candidate{}}
			all = append(all, byName[gateway.name])
		}
		for _, host := range distinct(attached.Hosts...) {
			c := attached
			c.host = host
			if c.serves() && c.isExportedTo(gateway) {
				byName[gateway.name].add(&c)
			}
		}
	}
	return all
}

func (table *routeTable) add(c *candidate) {
	table.byHost[c.host] = append(table.byHost[c.host], c)
	for _, prefix := range distinct(c.route.Prefixes...) {
		key := hostAndPrefix{c.host, prefix}
		table.byPrefix[key] = append(table.byPrefix[key], c)
	}
}

// hostsFor returns the table's hosts that cover the given one, the narrowest first.
func (table *routeTable) hostsFor(host string) []string {
	patterns := []string{host}
	for i := range len(host) + 1 {
		patterns = append(patterns, "*"+host[i:])
	}
	return slices.DeleteFunc(patterns, func(pattern string) bool { return table.byHost[pattern] == nil })
}

// matching returns the routes that take the request, each with its rule.
func (table *routeTable) matching(request match.Request) (found []candidate) {
	for _, host := range table.hostsFor(request.Host) {
		for length := range len(request.Path) + 1 {
			for _, stored := range table.byPrefix[hostAndPrefix{host, request.Path[:length]}] {
				c := *stored
				c.rule, c.matches = c.route.Match(request)
				if c.matches {
					found = append(found, c)
				}
			}
		}
	}
	return found
}
