package configserver

import (
	"context"
	"io"
	"net/http"
	"strings"
	"unicode"

	"github.com/installer/installer/pkg/api"
)

const (
	faultPath    = "fault"
	longestFault = 400
)

// ReportFault tells the cluster why this machine cannot join it.
func (c Client) ReportFault(ctx context.Context, text string) error {
	_, err := c.Post(ctx, faultPath, []byte(text))
	return err
}

// fault passes on one line of printable text, which ends up on the user's terminal.
func (s *Server) fault(w http.ResponseWriter, r *http.Request, _ api.Pool) {
	text, err := io.ReadAll(io.LimitReader(r.Body, longestFault))
	if err == nil {
		err = s.Fault(r.Context(), strings.Join(strings.FieldsFunc(string(text), func(r rune) bool { return !unicode.IsPrint(r) }), " "))
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	}
}
