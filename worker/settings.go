package worker

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"time"

	"shoal/internal/engine"
	"shoal/internal/kafka"
	"shoal/internal/retry"
	"shoal/internal/settings"
	"shoal/internal/wire"
	"shoal/worker/internal/owner"
)

// inForce is one revision of the deployment's settings, and what follows from it.
type inForce struct {
	settings.Shared
	revision int
	budget   *owner.Budget
}

// settings returns the deployment's settings. They change only while the worker's roles are stopped.
func (w *Worker) settings() *inForce { return w.inForce.Load() }

// agreeOnSettings takes on the stored settings. The first worker stores its own.
// A later one may change them, but only if the operator has confirmed that.
func (w *Worker) agreeOnSettings(ctx context.Context) error {
	c := &w.config
	for {
		stored, err := kafka.ReadSettings(ctx, w.admin, c.Name)
		if err != nil {
			return err
		}
		next := wire.Settings{Revision: stored.Revision + 1, Values: c.Values()}
		if stored.Revision > 0 {
			changes := settings.Differing(next.Values, settings.Complete(stored.Values))
			maps.DeleteFunc(changes, func(flag, _ string) bool { return !c.given(flag) })
			if len(changes) == 0 {
				return w.adopt(stored)
			}
			next.Values = settings.Complete(stored.Values)
			maps.Copy(next.Values, changes)
			changed, err := c.With(next.Values)
			if err != nil {
				return fmt.Errorf("with the deployment's other settings, which 'shoal status' shows: %w", err)
			}
			if c.ConfirmSettings != next.Revision {
				return w.refuseChange(ctx, stored, changes, changed)
			}
		}
		// The next reading shows whether another worker's proposal came first.
		if err := kafka.ProposeSettings(ctx, w.admin, c.Name, next); err != nil {
			return err
		}
	}
}

func (w *Worker) adopt(stored wire.Settings) error {
	shared, err := w.config.With(stored.Values)
	if err != nil {
		return fatal(err)
	}
	w.inForce.Store(&inForce{shared, stored.Revision, owner.NewBudget(shared.WorkerEdges(), w.config.Memory.ForCommittedGraphs())})
	w.log.Info().Int("revision", stored.Revision).Str("settings", settings.Summary(stored.Values)).Msg("using the deployment's settings")
	return nil
}

var errSettingsChanged = errors.New("the deployment's settings have changed")

// awaitNewSettings returns errSettingsChanged once the control topic holds a later revision, or nil when ctx ends.
func (w *Worker) awaitNewSettings(ctx context.Context) error {
	for retry.Sleep(ctx, 250*time.Millisecond) == nil {
		if w.storedSettings().Revision > w.settings().revision {
			return fatal(errSettingsChanged)
		}
	}
	return nil
}

func (w *Worker) storedSettings() (stored wire.Settings) {
	w.control.read(func(c *wire.Control) { stored = c.Settings })
	return stored
}

// refuseChange returns the error that asks the operator to confirm a change.
func (w *Worker) refuseChange(ctx context.Context, stored wire.Settings, changes settings.Values, changed settings.Shared) error {
	was := settings.Complete(stored.Values)
	maps.DeleteFunc(was, func(flag, _ string) bool { return changes[flag] == "" })
	difference := fmt.Sprintf("this worker was given %s, but the deployment runs with %s", settings.Format(changes), settings.Format(was))
	w.log.Warn().Msg(difference + ": trying that on a copy of the graphs, to see what it would drop")
	effect := w.predict(ctx, changed)
	if changes["content"] == "false" {
		effect += ". All new text would be discarded"
	}
	return fmt.Errorf("%s. %s. Nothing has been changed. Leave the flag out to keep the stored setting, or add --confirm-settings %d to change it on all workers",
		difference, effect, stored.Revision+1)
}

// trialTime bounds the trial of new settings, which is as much work as loading every graph.
const trialTime = 30 * time.Second

// holdings is what some graphs hold.
type holdings struct{ edges, vertices, texts, clusters int }

func (h *holdings) add(s engine.Stats) {
	*h = holdings{h.edges + s.Retained, h.vertices + s.Vertices, h.texts + s.Texts, h.clusters + s.Clusters}
}

// predict says in a sentence what new settings would do to the committed graphs.
func (w *Worker) predict(ctx context.Context, changed settings.Shared) string {
	ctx, cancel := context.WithTimeout(ctx, trialTime)
	defer cancel()
	control, err := kafka.ReadControl(ctx, w.admin, w.config.Name)
	var before, after holdings
	for partition := int32(0); partition < w.deployment.Owners() && err == nil; partition++ {
		if w.storedBytes(control, partition) > w.config.Memory.ForCommittedGraphs() {
			err = errors.New("the graphs are too large for this worker's --memory")
		} else {
			err = w.try(ctx, partition, changed, &before, &after)
		}
	}
	if err != nil {
		return fmt.Sprintf("What that would drop could not be worked out (%v); 'shoal status' shows what is at stake", err)
	}
	texts := ""
	if before.texts > after.texts {
		texts = fmt.Sprintf(", %d of %d texts", before.texts-after.texts, before.texts)
	}
	return fmt.Sprintf("That would drop for good %d of %d retained edges%s and %d of %d vertices, and turn %d clusters into about %d",
		before.edges-after.edges, before.edges, texts, max(0, before.vertices-after.vertices), before.vertices, before.clusters, after.clusters)
}

// try opens a copy of a partition's graphs under other settings, and lets them take effect.
func (w *Worker) try(ctx context.Context, partition int32, changed settings.Shared, before, after *holdings) error {
	snapshot, err := kafka.ReadState(ctx, w.admin, w.config.Name, partition)
	if err != nil {
		return err
	}
	for graph := range snapshot.Graphs {
		e, opened, err := engine.Open(graph, changed.Engine, snapshot.Take(graph))
		if err != nil {
			return err
		}
		e.LimitEdges(int(min(changed.WorkerEdges(), math.MaxInt32)))
		for e.Busy() && ctx.Err() == nil {
			e.Step()
		}
		before.add(opened.Stats)
		after.add(e.Stats())
	}
	return ctx.Err()
}
