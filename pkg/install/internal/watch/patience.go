package watch

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/installer/installer/pkg/api"
)

// progress puts a wait's end off whenever it sees something for the first time. What only flaps is no progress.
type progress struct {
	patience time.Duration
	timer    *time.Timer
	seen     map[string]bool
}

func withPatience(ctx context.Context, patience time.Duration) (context.Context, *progress) {
	p := &progress{patience: patience, seen: map[string]bool{}}
	if patience == 0 {
		return ctx, p
	}
	ctx, cancel := context.WithCancelCause(ctx)
	p.timer = time.AfterFunc(patience, func() { cancel(fmt.Errorf("timed out after %s with no progress", patience)) })
	return ctx, p
}

var count = regexp.MustCompile(`\d+ of \d+ [^;:(]*`)

func (p *progress) note(conditions []api.Condition) {
	for _, c := range conditions {
		steps := count.FindAllString(c.Detail, -1)
		if c.Met {
			steps = []string{c.Name}
		}
		for _, step := range steps {
			if !p.seen[step] && p.timer != nil {
				p.seen[step] = true
				p.timer.Reset(p.patience)
			}
		}
	}
}

func (p *progress) stop() {
	if p.timer != nil {
		p.timer.Stop()
	}
}

// gaveUp names the first unmet condition, and then what may have a cause of its own.
func gaveUp(ctx context.Context, client apiClient, unmet []api.Condition) error {
	var more strings.Builder
	answers := unmet[0].Name != apiAnswers
	for _, c := range unmet[1:] {
		if c.Name == apiAnswers {
			answers = false
			fmt.Fprintf(&more, "\nNor does the API answer: %s", c.Detail)
		} else if strings.HasPrefix(c.Name, "operator ") {
			fmt.Fprintf(&more, "\nAlso waiting until %s", describe(c))
		}
	}
	if answers && !errors.Is(context.Cause(ctx), context.Canceled) {
		for _, request := range openRequests(context.WithoutCancel(ctx), client) {
			fmt.Fprintf(&more, "\nCertificate request %s", request)
		}
	}
	return fmt.Errorf("%w while waiting until %s%s", context.Cause(ctx), describe(unmet[0]), &more)
}

// openRequests describes the first few that have not been signed.
func openRequests(ctx context.Context, client apiClient) (open []string) {
	const most = 5
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	list, err := client.Resource(schema.GroupVersionResource{Group: "certificates.k8s.io", Version: "v1", Resource: "certificatesigningrequests"}).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil
	}
	for _, item := range list.Items {
		var csr certificatesv1.CertificateSigningRequest
		if runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, &csr) != nil || len(csr.Status.Certificate) > 0 {
			continue
		}
		state := "is pending"
		for _, c := range csr.Status.Conditions {
			state = fmt.Sprintf("is %s, and not signed: %s", strings.ToLower(string(c.Type)), c.Message)
		}
		open = append(open, fmt.Sprintf("%s of %s %s", csr.Name, csr.Spec.Username, state))
	}
	return open[:min(len(open), most)]
}
