package input

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestARecordThatNeedsTooMuchMemoryIsRejectedAlone(t *testing.T) {
	for program, want := range map[string][2]string{
		`{src: 1, dst: 2, id: ("x" * .n | length)}`:                                           {ReasonMapping, "too much data"},
		`.n as $n | [] | .[$n] = 2 | {src: 1, dst: .[$n]}`:                                    {ReasonMapping, "too much data"},
		`.n as $n | "x" | until(length >= $n; . + .) | {src: 1, dst: 2}`:                      {ReasonMapping, "too much data"},
		`("x" * 2e5) as $t | ({src: 1, dst: 2}, (range(1; .n) | {src: 1, dst: 1, text: $t}))`: {ReasonLimit, "the mapping's output"},
	} {
		d := mapped(t, program)
		_, err := decode(t, d, `{"n":300000000}`)
		requireRejection(t, err, want[0], want[1])
		got, err := decode(t, d, `{"n":1}`)
		require.NoError(t, err)
		require.Len(t, got, 1)
	}
}
