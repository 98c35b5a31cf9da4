package api

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"shoal/internal/view"
)

var errBadRequest = errors.New("bad request")

var changeTypes = []string{"merge", "split", "join", "move", "leave"}

// params reads a request's parameters and remembers the first that is wrong.
type params struct {
	request *http.Request
	unread  url.Values
	err     error
}

func newParams(r *http.Request) *params {
	query, err := url.ParseQuery(r.URL.RawQuery)
	p := &params{request: r, unread: query}
	if err != nil {
		p.reject("%v", err)
	}
	return p
}

func (p *params) reject(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf("%w: %s", errBadRequest, fmt.Sprintf(format, args...))
	}
}

// done reports the first fault. A misspelt filter is one, as ignoring it would
// give a wrong answer that looks right.
func (p *params) done() error {
	if names := slices.Sorted(maps.Keys(p.unread)); len(names) > 0 {
		p.reject("unknown parameter %q", names[0])
	}
	return p.err
}

// take joins a repeated parameter with commas, as a list may be given either way.
func (p *params) take(name string) string {
	defer p.unread.Del(name)
	return strings.Join(p.unread[name], ",")
}

func (p *params) number(name, text string, least, most uint64) uint64 {
	n, err := strconv.ParseUint(text, 10, 64)
	if err != nil || n < least || n > most {
		p.reject("%s must be a whole number from %d to %d, not %q", name, least, most, text)
	}
	return n
}

func (p *params) optional(name string, usual, least, most uint64) int {
	if text := p.take(name); text != "" {
		return int(p.number(name, text, least, most))
	}
	return int(usual)
}

func (p *params) limit(usual, most uint64) int { return p.optional("limit", usual, 1, most) }

func (p *params) clusterID() uint64 {
	return p.number("a cluster's ID", p.request.PathValue("id"), 1, math.MaxInt64)
}

func (p *params) changeQuery() view.ChangeQuery {
	query := view.ChangeQuery{
		Limit:   p.limit(100, 1000),
		MinSize: p.optional("min_size", 0, 0, math.MaxInt32),
	}
	if text := p.take("after"); text != "" {
		query.After = new(p.number("after", text, 0, math.MaxInt64))
	}
	if text := p.take("type"); text != "" {
		query.Types = strings.Split(text, ",")
	}
	for _, name := range query.Types {
		if !slices.Contains(changeTypes, name) {
			p.reject("type must be among %s, not %q", strings.Join(changeTypes, ", "), name)
		}
	}
	return query
}
