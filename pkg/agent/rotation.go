package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/installer/installer/pkg/agent/internal/host"
	"github.com/installer/installer/pkg/agent/internal/kube"
	"github.com/installer/installer/pkg/agent/internal/kubeletcert"
	"github.com/installer/installer/pkg/agent/internal/loop"
	"github.com/installer/installer/pkg/agent/internal/podtokens"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/pki"
)

const (
	// tokenRestarts is how often kubelet is restarted for new tokens. A pod whose account is gone never gets one.
	tokenRestarts = 3
	// remountTime is how long kubelet gets after a restart to write every pod's volumes again.
	remountTime = 30 * time.Second
)

// renewCredentials replaces what the keys that a rotation is retiring have signed on this node, and says so on its Node.
// A master's own certificates are renewed as its agent starts.
func (n node) renewCredentials(ctx context.Context, client kube.Client) error {
	retiring, err := readJSON[api.Retiring](api.RetiringFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	// The revision that brought the file would take a restart of kubelet for a fault.
	for n.revisions.Busy() && loop.Sleep(ctx, 100*time.Millisecond) {
	}
	return loop.Until(ctx, n.log, "Renewing credentials", func(ctx context.Context) (err error) {
		renewed := api.Renewed{Rotation: retiring.Rotation}
		if retiring.KubeletSigner != nil {
			if err := n.renewKubelet(ctx, client, pki.Pair{Cert: retiring.KubeletSigner}); err != nil {
				return err
			}
		}
		if retiring.ServiceAccountKey != "" {
			if renewed.StalePods, err = n.renewTokens(ctx, client, retiring.ServiceAccountKey); err != nil {
				return err
			}
		}
		text, err := json.Marshal(renewed)
		if err != nil {
			return err
		}
		patch := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: %q}}}`, api.RenewedAnnotation, text)
		_, err = client.CoreV1().Nodes().Patch(ctx, n.self.Name, types.MergePatchType, patch, metav1.PatchOptions{})
		return err
	})
}

func (n node) renewKubelet(ctx context.Context, client kube.Client, retiring pki.Pair) error {
	renew := kubeletcert.RequestAgain(n.log, client, retiring)
	if n.config.Pool == api.MasterPool {
		signer, err := pki.KubeletSigner.Load(api.PKIDir)
		if err != nil {
			return err
		}
		renew = kubeletcert.SignAgain(signer)
	}
	replaced, err := kubeletcert.Replace(ctx, retiring, renew)
	if replaced {
		n.log.Info("Restarting kubelet with its new certificates")
		err = errors.Join(err, host.RestartRunning(context.WithoutCancel(ctx), "kubelet"))
	}
	return err
}

// renewTokens returns the pods that still have a token of the old key. kubelet keeps tokens
// in memory until they near their end, and asks for all of them again when it starts.
func (n node) renewTokens(ctx context.Context, client kube.Client, oldKey string) ([]string, error) {
	// The first wait is for a kubelet that has just been restarted for another reason.
	for restarts, patience := 0, remountTime/6; ; restarts, patience = restarts+1, remountTime {
		pods, err := client.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + n.self.Name})
		if err != nil {
			return nil, err
		}
		stale := podtokens.SignedWith(podtokens.Dir(), pods.Items, oldKey)
		for start := time.Now(); stale != nil && time.Since(start) < patience && loop.Sleep(ctx, 250*time.Millisecond); {
			stale = podtokens.SignedWith(podtokens.Dir(), pods.Items, oldKey)
		}
		if stale == nil || restarts == tokenRestarts || ctx.Err() != nil {
			return stale, context.Cause(ctx)
		}
		n.log.Infof("Restarting kubelet, so that %d pods get new tokens", len(stale))
		if err := host.RestartRunning(ctx, "kubelet"); err != nil {
			return nil, err
		}
	}
}
