// Rings writes a case for each coordinated group into a folder that reviewers work from.
//
//	go run ./examples/go/rings --brokers localhost:9092 --cases cases
//
// A ring is sent again when it has grown, and after a crash a record may be handled twice.
// Both only replace the ring's file, so each ring makes one case.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"shoal/topics"
)

func main() {
	brokers := flag.String("brokers", "localhost:9092", "comma-separated broker addresses")
	name := flag.String("name", "shoal", "the workers' --name")
	group := flag.String("group", "ring-review", "consumer group")
	cases := flag.String("cases", "cases", "folder for the cases")
	flag.Parse()
	if err := os.MkdirAll(*cases, 0o750); err != nil {
		log.Fatal(err)
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	subscriber := topics.Subscriber{
		Connect: []kgo.Opt{kgo.SeedBrokers(strings.Split(*brokers, ",")...)},
		Name:    topics.Name(*name),
		Group:   *group,
	}
	err := subscriber.Rings(ctx, func(ring topics.Ring) error { return file(*cases, &ring) })
	if ctx.Err() == nil {
		log.Fatal(err)
	}
	stop()
}

// file writes a ring's case, and closes those of the rings that turned out to be parts of it.
func file(folder string, ring *topics.Ring) error {
	path := func(id uint64) string { return filepath.Join(folder, fmt.Sprintf("%s-%d.txt", ring.Graph, id)) }
	if err := os.WriteFile(path(ring.Ring), describe(ring), 0o600); err != nil {
		return err
	}
	for _, id := range ring.Absorbed {
		if err := os.Remove(path(id)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	_, err := fmt.Printf("%s: %s ring of %d accounts\n", path(ring.Ring), ring.Kind, ring.Size)
	return err
}

// describe quotes names and objects, since the suspects chose them.
func describe(ring *topics.Ring) []byte {
	text := fmt.Appendf(nil, "%s ring of %d accounts, %.0f%% of them new\nactive from %s to %s, density %.2f\n\n",
		ring.Kind, ring.Size, 100*ring.NewShare, ring.Began.Format(time.DateTime), ring.Last.Format(time.DateTime), ring.Density)
	for _, o := range ring.Objects {
		text = fmt.Appendf(text, "object %q: %d members at %s, of %d actions in all\n", o.Object, o.Members, o.Time.Format(time.DateTime), o.Actions)
	}
	for _, member := range ring.Members {
		text = fmt.Appendf(text, "account %q\n", member)
	}
	return text
}
