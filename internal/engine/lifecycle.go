package engine

// LifecycleSettings configure the layer of lifecycle.
type LifecycleSettings struct{}

// LifecycleCommit is what a commit holds of lifecycle.
type LifecycleCommit struct{}

func defaultLifecycle() LifecycleSettings { return LifecycleSettings{} }

func (LifecycleSettings) enabled() bool { return false }

func (LifecycleSettings) validate(Settings) error { return nil }

func newLifecycle(*Engine) layer { return baseLayer{} }
