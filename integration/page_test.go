package integration

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"shoal/integration/internal/harness"
)

// browser is a tab of headless Chromium.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func openBrowser(t *testing.T) browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(harness.NeedTool(t, "chromium")), chromedp.NoSandbox, chromedp.WindowSize(1280, 800),
		chromedp.WSURLReadTimeout(harness.Patience),
		// The page has to work offline, and Chromium has no business elsewhere.
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-proxy-server", true),
		// Bubbles that hold still can be clicked.
		chromedp.Flag("force-prefers-reduced-motion", true))
	ctx, stopProcess := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	require.NoError(t, chromedp.Do(ctx))

	messages, done := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(done)
		for message, err := range messages {
			if err == nil && (message.IsException() || message.Source == "security") {
				t.Errorf("the page's console: %s", message)
			}
		}
	}()
	t.Cleanup(func() {
		closeTab()
		stopProcess()
		<-done
	})
	return browser{t, ctx}
}

func (b browser) do(actions ...chromedp.Action[chromedp.Void]) {
	ctx, cancel := context.WithTimeout(b.ctx, harness.Patience)
	defer cancel()
	require.NoError(b.t, chromedp.Do(ctx, actions...))
}

// check returns an error unless a JavaScript expression is true.
func (b browser) check(expression string) error {
	holds, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("Boolean("+expression+")"))
	if err == nil && !holds {
		text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("document.body.innerText"))
		err = fmt.Errorf("not true: %s\nthe page says: %s", expression, text)
	}
	return err
}

func (b browser) await(expression string) {
	harness.Eventually(b.t, func() error { return b.check(expression) })
}

func (b browser) awaitText(selector, text string) {
	b.await(fmt.Sprintf("[...document.querySelectorAll(%q)].some(e => e.checkVisibility() && e.textContent.includes(%q))", selector, text))
}

func (b browser) search(name string) {
	b.do(chromedp.Evaluate[chromedp.Void](`document.querySelector("#name").value = ""`),
		chromedp.SendKeys(chromedp.CSS("#name"), name+"\r"))
}

// group returns count names.
func group(prefix string, count int) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprint(prefix, i))
	}
	return names
}

// befriend returns records that join each of some vertices to each of others.
func befriend(graph string, some, others []string) (records []string) {
	for _, a := range some {
		for _, b := range others {
			if a < b {
				records = append(records, harness.Record{Graph: graph, Src: a, Dst: harness.Names{b}}.String())
			}
		}
	}
	return records
}

func TestPage(t *testing.T) {
	t.Parallel()
	const markup, token = `<img src=x onerror="document.title='run'">`, "0123456789abcdef"
	page := openBrowser(t)
	d := harness.New(t, "--api-token", token)
	worker := d.StartWorker()
	page.do(chromedp.Navigate(strings.Replace(worker.URL("/"), "//", "//reader:"+token+"@", 1)))
	page.awaitText("#empty", "Waiting for edges")

	ants, bees, cods := append(group("ant", 7), markup), group("bee", 6), group("cod", 20)
	for _, names := range [][]string{ants, bees, cods} {
		d.Send(befriend("", names, names)...)
	}
	d.Drain()
	page.await(`document.querySelectorAll("#map a").length == 3`)
	before := d.Export("default")

	d.Send(befriend("", ants, bees)...)
	page.awaitText("#feed li", fmt.Sprintf("#%d merged into #%d", before["bee0"], before["ant0"]))
	page.await(`document.querySelectorAll("#map a").length == 2`)

	// A bubble can move between the aim and the click, until the last commit is drawn.
	harness.Eventually(t, func() error {
		page.do(chromedp.Click(chromedp.CSS(fmt.Sprintf(`#map a[href$="cluster=%d"] circle`, before["cod0"]))))
		return page.check(fmt.Sprintf(`location.hash == "#graph=default&cluster=%d"`, before["cod0"]))
	})
	page.awaitText("#panel .members a", "cod19")

	page.search("bee3")
	page.awaitText("#panel h2", "bee3")
	page.awaitText("#panel dd", fmt.Sprint("#", before["ant0"]))
	page.search("nobody")
	page.awaitText("#panel", "No retained edge has this vertex")

	page.search(markup)
	page.awaitText("#panel h2", markup)
	page.awaitText("#panel .bars a", "ant0")
	page.do(chromedp.Evaluate[chromedp.Void](fmt.Sprintf(`location.hash = "cluster=%d"`, before["bee0"])))
	page.awaitText("#panel", "has merged into this cluster")
	page.awaitText("#panel .members a", markup)
	page.await(`document.title == "Shoal" && !document.querySelector("img[src=x]")`)

	page.do(chromedp.Evaluate[chromedp.Void](`location.hash = "graph=absent"`))
	page.awaitText("#trouble", "not found")
	require.NoError(t, page.check(`!document.querySelector("#feed li")`), "the feed is of the last graph")

	worker.Stop()
	page.awaitText("#status", "Disconnected")
}
