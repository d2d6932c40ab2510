package main

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	istiosecurityv1 "istio.io/client-go/pkg/apis/security/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	notebookv1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1"
	notebookv1beta1 "github.com/kubeflowrouting/kubeflow-routing/notebook-controller/api/v1beta1"
)

// The periods share no factor, so that the actions do not always meet.
const (
	togglePeriod      = 700 * time.Millisecond
	createPeriod      = 9700 * time.Millisecond
	contributorPeriod = 4300 * time.Millisecond
)

// users start, stop and create servers, and add and remove a contributor.
type users struct {
	*fleet
	toggles, revocations causes
	// answers has the moment at which each of the toggles was answered.
	answers causes
}

func (u *users) work(ctx context.Context, until time.Time) error {
	group, ctx := errgroup.WithContext(ctx)
	for every, act := range map[time.Duration]func(context.Context, int) error{togglePeriod: u.toggle, createPeriod: u.create, contributorPeriod: u.share} {
		group.Go(func() error {
			for i := 0; time.Now().Before(until); i++ {
				if err := act(ctx, i); err != nil {
					return err
				}
				if err := sleep(ctx, every); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// toggle takes the servers in turn. Half of them are a round ahead, so that starts and stops mix.
func (u *users) toggle(ctx context.Context, i int) error {
	round, which := i/stoppedServers, i%stoppedServers
	round -= which % 2
	if round < 0 {
		return nil
	}
	value := []string{"null", `"2026-01-01T00:00:00Z"`}[round%2]
	notebook := &notebookv1beta1.Notebook{ObjectMeta: metav1.ObjectMeta{Namespace: u.otherProfile(which), Name: fmt.Sprint(toggled, which)}}
	u.toggles.add(notebook.Namespace, notebook.Name)
	defer u.answers.add(notebook.Namespace, notebook.Name)
	return u.Client.Patch(ctx, notebook, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata": {"annotations": {%q: %s}}}`, notebookv1.StopAnnotation, value)))
}

func (u *users) create(ctx context.Context, i int) error {
	return u.createNotebook(ctx, u.otherProfile(i), fmt.Sprint(created, i), false)
}

func (u *users) share(ctx context.Context, i int) error {
	const name = "contributor"
	if i%2 == 0 {
		return u.Create(ctx, manifest("contributor", u.sharedProfile(), name))
	}
	u.revocations.add(u.sharedProfile(), name)
	return u.Client.Delete(ctx, &istiosecurityv1.AuthorizationPolicy{ObjectMeta: metav1.ObjectMeta{Namespace: u.sharedProfile(), Name: name}})
}
