package gather

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/installer/installer/pkg/api"
)

const dialTimeout = 10 * time.Second

// report stores each part of a machine's report, and gives up on a machine that does not give the first.
func (b *Bundle) report(machine string, open func(part string) (io.ReadCloser, error)) error {
	for n, part := range api.ReportParts {
		text, err := b.add(machine+"/"+part+".txt", func() (io.ReadCloser, error) { return open(part) })
		if n > 0 {
			continue
		} else if err != nil {
			return err
		}
		if text = strings.TrimSpace(text); text != "" {
			b.mu.Lock()
			b.failed = append(b.failed, "Failing on "+machine+": "+text)
			b.mu.Unlock()
		}
	}
	return nil
}

// Journals collects from the bootstrap machine, and through it from the masters that have registered.
func (b *Bundle) Journals(ctx context.Context, bootstrap string, reader *tls.Config) error {
	server := &url.URL{Scheme: "https", Host: net.JoinHostPort(bootstrap, strconv.Itoa(api.JournalPort))}
	direct, relayed := newClient(reader, nil), newClient(reader, http.ProxyURL(server))
	err := b.report(api.BootstrapPool, func(part string) (io.ReadCloser, error) { return get(ctx, direct, server.String()+"/"+part) })
	if err != nil {
		return err
	}
	list, err := get(ctx, direct, server.String()+api.MastersPath)
	if err != nil {
		return err
	}
	defer list.Close()
	var masters []api.Peer
	if err := json.NewDecoder(list).Decode(&masters); err != nil {
		return err
	}
	var all sync.WaitGroup
	for _, master := range masters {
		all.Go(func() {
			_ = b.report(master.Name, func(part string) (io.ReadCloser, error) { // it is noted as missed
				return get(ctx, relayed, "https://"+netip.AddrPortFrom(master.Address, api.JournalPort).String()+"/"+part)
			})
		})
	}
	all.Wait()
	return nil
}

func newClient(config *tls.Config, proxy func(*http.Request) (*url.URL, error)) *http.Client {
	return &http.Client{Transport: &http.Transport{
		Proxy: proxy, TLSClientConfig: config, DisableKeepAlives: true,
		DialContext: (&net.Dialer{Timeout: dialTimeout}).DialContext, TLSHandshakeTimeout: dialTimeout,
	}}
}

func get(ctx context.Context, client *http.Client, url string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		reason, _ := io.ReadAll(io.LimitReader(response.Body, 300))
		return nil, fmt.Errorf("%s: %s", response.Status, strings.TrimSpace(string(reason)))
	}
	return response.Body, nil
}
