package kafka

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"shoal/internal/wire"
)

// Plan is what a worker asks of [SetUp].
type Plan struct {
	Name       wire.Name
	Inputs     []string
	Partitions int32
	Seed       uint64
	// AcceptLoss adopts a topic of events that was deleted or recreated.
	AcceptLoss bool
}

// SetUp creates the deployment unless it exists, and checks it against the
// plan. Any number of workers may call it at once.
func SetUp(ctx context.Context, client *kgo.Client, plan Plan) (*Deployment, error) {
	for _, input := range plan.Inputs {
		if slices.Contains(Written(plan.Name), input) {
			return nil, fmt.Errorf("--input cannot be %s, which Shoal writes itself", input)
		}
		if err := EnsureInput(ctx, client, plan.Name, input, plan.Partitions); err != nil {
			return nil, err
		}
	}
	d, err := ReadDeployment(ctx, client, plan.Name)
	if errors.Is(err, ErrNoDeployment) {
		d, err = createDeployment(ctx, client, plan)
	}
	if err != nil {
		return nil, err
	}
	if d.Seed != plan.Seed {
		return nil, fmt.Errorf("--seed is %d, but the stored sample was drawn with seed %d: "+
			"run with --seed %[2]d, or start afresh with 'shoal reset'", plan.Seed, d.Seed)
	}
	adopted := historyTopics(plan.Name)
	if !plan.AcceptLoss {
		adopted = slices.DeleteFunc(adopted, d.Has)
	}
	if err := d.adopt(ctx, client, adopted); err != nil {
		return nil, err
	}
	if err := d.Verify(ctx, client); err != nil {
		return nil, err
	}
	if err := EnsureRejected(ctx, client, plan.Name); err != nil {
		return nil, err
	}
	return d, checkConfigs(ctx, client, topicSpecs(plan.Name))
}

// createDeployment creates the topics and writes the deployment's record. It
// returns the record that is in force, which is another worker's if that came first.
func createDeployment(ctx context.Context, client *kgo.Client, plan Plan) (*Deployment, error) {
	name := plan.Name
	created, err := create(ctx, client, plan.Partitions, topicSpecs(name))
	if err != nil {
		return nil, err
	}
	if err := checkConfigs(ctx, client, topicSpecs(name)); err != nil {
		return nil, err
	}
	d := &Deployment{Version: wire.FormatVersion, Name: name, ID: rand.Text(), Seed: plan.Seed, Inputs: plan.Inputs, Topics: map[string]Layout{}}
	for _, topic := range trackedTopics(name) {
		d.Topics[topic] = layoutOf(created[topic])
	}
	if d.Topics[name.State()].Partitions < d.Owners() {
		return nil, fmt.Errorf("the topic %s needs as many partitions as %s, which has %d: add them, or delete both topics",
			name.State(), name.Sampled(), d.Owners())
	}
	ends, err := EndOffsets(ctx, client, trackedTopics(name)[1:]...)
	if err != nil {
		return nil, err
	}
	// If another worker has set the deployment up meanwhile, any records in the topics are its own.
	if winner, err := ReadDeployment(ctx, client, name); !errors.Is(err, ErrNoDeployment) {
		return winner, err
	}
	for tp, end := range ends {
		if end > 0 {
			return nil, fmt.Errorf("the topic %s holds records, but %s %w: start afresh with 'shoal reset', or choose another --name",
				tp.Topic, name.Thresholds(), ErrReplaced)
		}
	}
	if err := d.write(ctx, client); err != nil {
		return nil, err
	}
	return ReadDeployment(ctx, client, name)
}

// adopt creates the topics if they are missing, and records their present IDs.
func (d *Deployment) adopt(ctx context.Context, client *kgo.Client, topics []string) error {
	if len(topics) == 0 {
		return nil
	}
	existing, err := create(ctx, client, d.Owners(), specsFor(d.Name, topics...))
	if err != nil {
		return err
	}
	amended := false
	for topic, detail := range existing {
		if now := layoutOf(detail); now.ID != d.Topics[topic].ID {
			d.Topics[topic], amended = now, true
		}
	}
	if !amended {
		return nil
	}
	return d.write(ctx, client)
}
