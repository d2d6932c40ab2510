package apply

import (
	"context"
	"fmt"
	"net/http"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestAWebhookMayRefuseAStopWithAnyCode(t *testing.T) {
	for code, want := range map[int32]bool{
		http.StatusBadRequest: true, http.StatusForbidden: true, http.StatusTooManyRequests: true,
		http.StatusInternalServerError: true, http.StatusServiceUnavailable: true,
		http.StatusNotFound: false, http.StatusConflict: false,
	} {
		err := fmt.Errorf("patch: %w", &apierrors.StatusError{ErrStatus: metav1.Status{Code: code}})
		if mayBeFromWebhook(err) != want {
			t.Errorf("code %d gives %t", code, !want)
		}
	}
	if mayBeFromWebhook(context.DeadlineExceeded) {
		t.Error("a request without an answer counts as refused")
	}
}
