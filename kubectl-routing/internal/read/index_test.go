package read

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
)

func TestTheIndexFindsWhatAListWould(t *testing.T) {
	pod := func(namespace, name string, given labels.Set) runtime.Object {
		return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: given}}
	}
	x := newIndex([]runtime.Object{pod("a", "1", labels.Set{"app": "x", "tier": "gpu"}), pod("a", "2", labels.Set{"app": "x"}), pod("b", "3", labels.Set{"app": "x"}), pod("b", "4", nil)})
	for asked, want := range map[[2]string]string{
		{"", ""}: "[1 2 3 4]", {"b", ""}: "[3 4]", {"", "app=x"}: "[1 2 3]", {"a", "app=x,tier=gpu"}: "[1]", {"a", "app=y"}: "[]", {"", "!tier"}: "[2 3 4]", {"c", ""}: "[]",
	} {
		selector, err := labels.Parse(asked[1])
		if err != nil {
			t.Fatal(err)
		}
		var names []string
		for _, item := range x.find(asked[0], selector) {
			found, _ := item.(*corev1.Pod)
			names = append(names, found.Name)
		}
		if fmt.Sprint(names) != want {
			t.Errorf("%q: got %v", asked, names)
		}
	}
}
