// Package apply reads and writes owners' StatefulSets and Deployments. What to write, and whether a
// pod may be replaced, is decided in package workload.
package apply
