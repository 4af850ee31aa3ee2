package configserver

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"
)

const (
	// mostConnections bounds memory, as a download holds some 120 KiB. Others wait their turn.
	mostConnections = 1024
	// mostAnonymous is how many of them may be without a token.
	mostAnonymous = 512
	// stallTime is how long a client may leave a part of an answer unread.
	stallTime = 30 * time.Second
)

// anonymousConns holds the connections that have shown no token. When it is full the oldest is closed, so that
// strangers cannot keep machines out. A balancer hides addresses, so those cannot be counted.
type anonymousConns struct {
	limit int

	mu      sync.Mutex
	waiting []net.Conn
}

type removeKey struct{}

func (l *anonymousConns) add(ctx context.Context, conn net.Conn) context.Context {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.waiting) == l.limit {
		// Beneath TLS, whose goodbye could block.
		_ = l.waiting[0].(*tls.Conn).NetConn().Close()
		l.waiting = l.waiting[1:]
	}
	l.waiting = append(l.waiting, conn)
	return context.WithValue(ctx, removeKey{}, func() { l.removeClosed(conn, http.StateClosed) })
}

func (l *anonymousConns) removeClosed(conn net.Conn, state http.ConnState) {
	if state == http.StateClosed {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.waiting = slices.DeleteFunc(l.waiting, func(c net.Conn) bool { return c == conn })
	}
}

// markAuthenticated takes a request's connection out of the anonymous ones.
func markAuthenticated(ctx context.Context) {
	if remove, ok := ctx.Value(removeKey{}).(func()); ok {
		remove()
	}
}

// progressWriter lets a download take any time, for as long as it moves.
type progressWriter struct{ http.ResponseWriter }

func (w progressWriter) Write(p []byte) (int, error) {
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(stallTime))
	return w.ResponseWriter.Write(p)
}
