package topics_test

import (
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// exported lists the package's types, functions and methods, with those of the types that it aliases.
func exported(t *testing.T) (names []string) {
	compiled, err := exec.CommandContext(t.Context(), "go", "list", "-export", "-f", "{{.Export}}", ".").Output()
	require.NoError(t, err)
	open := func(string) (io.ReadCloser, error) { return os.Open(strings.TrimSpace(string(compiled))) }
	pkg, err := importer.ForCompiler(token.NewFileSet(), "gc", open).Import("shoal/topics")
	require.NoError(t, err)
	for _, name := range pkg.Scope().Names() {
		object := pkg.Scope().Lookup(name)
		if _, isConstant := object.(*types.Const); isConstant || !object.Exported() {
			continue
		}
		names = append(names, name)
		for method := range types.NewMethodSet(types.NewPointer(object.Type())).Methods() {
			if method.Obj().Exported() {
				names = append(names, name+"."+method.Obj().Name())
			}
		}
	}
	return names
}

func TestThePublicAPIIsSmallAndHasWhatTheDocsShow(t *testing.T) {
	names := exported(t)
	t.Log(len(names), names)
	require.LessOrEqual(t, len(names), 35)
	require.Subset(t, names, []string{
		"Change", "Member", "Name", "Subscriber", "Subscriber.Merges", "Subscriber.Changes", "Subscriber.Join",
		"Lifecycle", "Ring", "Subscriber.Lifecycle", "Subscriber.Rings", "ErrReset",
		"Membership", "Membership.Follow", "Membership.Cluster", "Membership.Members",
	})
}
