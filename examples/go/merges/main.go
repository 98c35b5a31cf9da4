// Merges prints each committed merge, and remembers its place between runs.
//
//	go run ./examples/go/merges --brokers localhost:9092
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"shoal/topics"
)

func main() {
	brokers := flag.String("brokers", "localhost:9092", "comma-separated broker addresses")
	name := flag.String("name", "shoal", "the workers' --name")
	group := flag.String("group", "merges-example", "consumer group")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	subscriber := topics.Subscriber{
		Connect: []kgo.Opt{kgo.SeedBrokers(strings.Split(*brokers, ",")...)},
		Name:    topics.Name(*name),
		Group:   *group,
	}
	err := subscriber.Merges(ctx, func(merge topics.Change) error {
		_, err := fmt.Printf("%s %d: cluster %d merged into %d, which now has %d members\n",
			merge.Graph, merge.Seq, merge.From, merge.Into, merge.Size)
		return err
	})
	if ctx.Err() == nil {
		log.Fatal(err)
	}
	stop()
}
