package api

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"

	"shoal/internal/view"
)

func getSummary(_ context.Context, p *params, g Graph) (any, error) {
	return g.Summary(), p.done()
}

func getClusters(ctx context.Context, p *params, g Graph) (any, error) {
	limit := p.limit(100, 1000)
	var after view.ClusterSize
	if cursor := p.take("cursor"); cursor != "" {
		size, id, _ := strings.Cut(cursor, "-")
		after.Size = int(p.number("a cursor's size", size, 1, math.MaxInt32))
		after.ID = p.number("a cursor's ID", id, 1, math.MaxInt64)
	}
	if err := p.done(); err != nil {
		return nil, err
	}
	page, err := g.Clusters(ctx, after, limit)
	body := struct {
		view.ClusterPage
		Next string `json:"next,omitempty"`
	}{ClusterPage: page}
	if page.More {
		last := page.Clusters[len(page.Clusters)-1]
		body.Next = fmt.Sprintf("%d-%d", last.Size, last.ID)
	}
	return body, err
}

func getCluster(ctx context.Context, p *params, g Graph) (any, error) {
	id := p.clusterID()
	if err := p.done(); err != nil {
		return nil, err
	}
	return g.Cluster(ctx, id)
}

func getMembers(ctx context.Context, p *params, g Graph) (any, error) {
	id, limit := p.clusterID(), p.limit(1000, 10_000)
	resume := p.optional("cursor", 0, 0, math.MaxInt32)
	if err := p.done(); err != nil {
		return nil, err
	}
	page, err := g.Members(ctx, id, uint32(resume), limit)
	body := struct {
		view.MemberPage
		Next string `json:"next,omitempty"`
	}{MemberPage: page}
	if page.Resume != 0 {
		body.Next = strconv.FormatUint(uint64(page.Resume), 10)
	}
	return body, err
}

func getVertex(ctx context.Context, p *params, g Graph) (any, error) {
	limit := p.limit(100, 1000)
	name := p.request.PathValue("vertex")
	if name == "" {
		// No path can carry the names "." and "..".
		name = p.take("name")
	}
	if name == "" {
		p.reject("name a vertex, as /vertices/NAME or /vertices?name=NAME")
	}
	if err := p.done(); err != nil {
		return nil, err
	}
	return g.Vertex(ctx, name, limit)
}

func getMap(ctx context.Context, p *params, g Graph) (any, error) {
	limit := p.limit(300, 1000)
	if err := p.done(); err != nil {
		return nil, err
	}
	return g.Map(ctx, limit)
}

func getChanges(ctx context.Context, p *params, g Graph) (any, error) {
	query := p.changeQuery()
	if err := p.done(); err != nil {
		return nil, err
	}
	return g.Changes(ctx, query)
}
