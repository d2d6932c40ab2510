// Package workload decides what an owner's StatefulSet or Deployment should be, such that a running
// pod restarts only when its owner asks. It makes no API calls: package apply reads and writes, and
// package podwatch follows the pods.
//
// A controller describes a [Server] (a StatefulSet) or a [Viewer] (a Deployment), and gets back what
// the cluster has, as a [Running] or a [Deployed].
//
// Both kinds follow one rule, which is in template.go. The workload's annotations hold a hash of the
// owner's pod inputs, and its pod template is rewritten only if that hash changes, or if the template
// differs and no pod holds a user's work.
package workload
