package flat

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestStringsMatchASlice(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var list Strings
	var want, handedOut, copies []string
	for step := range 30_000 {
		text := strings.Repeat(strconv.Itoa(step), random.IntN(3))
		growing := step < 10_000 || step > 25_000
		switch choice := random.IntN(4); {
		case len(want) == 0 || choice == 0 && growing:
			list.Set(len(want), []byte(text))
			want = append(want, text)
		case choice == 0:
			list.DropLast()
			want = want[:len(want)-1]
		default:
			i := random.IntN(len(want))
			handedOut, copies = append(handedOut, list.At(i)), append(copies, want[i])
			list.Set(i, []byte(text))
			want[i] = text
		}
	}
	var got []string
	for _, text := range list.All {
		got = append(got, text)
	}
	require.Equal(t, want, got)
	require.Equal(t, copies, handedOut)

	held := 0
	for _, page := range list.pages {
		held += page.text.Len()
	}
	require.LessOrEqual(t, held, 2*len(strings.Join(want, "")))
}
