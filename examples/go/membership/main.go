// Membership joins late, keeps a local copy of the membership, and prints one
// vertex's cluster whenever it changes.
//
//	go run ./examples/go/membership --brokers localhost:9092 --vertex ada
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"shoal/topics"
)

func main() {
	brokers := flag.String("brokers", "localhost:9092", "comma-separated broker addresses")
	name := flag.String("name", "shoal", "the workers' --name")
	graph := flag.String("graph", "default", "the vertex's graph")
	vertex := flag.String("vertex", "ada", "the vertex to watch")
	flag.Parse()

	ctx := context.Background()
	subscriber := topics.Subscriber{
		Connect: []kgo.Opt{kgo.SeedBrokers(strings.Split(*brokers, ",")...)},
		Name:    topics.Name(*name),
	}
	membership, err := subscriber.Join(ctx)
	if err != nil {
		log.Fatal(err)
	}

	report := func() uint64 {
		cluster, ok := membership.Cluster(*graph, *vertex)
		if ok {
			fmt.Printf("%s is in cluster %d, of %d members\n", *vertex, cluster, len(membership.Members(*graph, cluster)))
		} else {
			fmt.Printf("%s is in no cluster\n", *vertex)
		}
		return cluster
	}
	reported := report()
	log.Fatal(membership.Follow(ctx, func(topics.Change) error {
		if cluster, _ := membership.Cluster(*graph, *vertex); cluster != reported {
			reported = report()
		}
		return nil
	}))
}
