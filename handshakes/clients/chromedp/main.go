// The scenarios of chromedp.
package main

import (
	"context"
	"strings"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/remote"
)

var page context.Context

func run[T any](action chromedp.Action[T]) T {
	return must(chromedp.Run(page, action))
}

func expect(expression, expected string) {
	check(expression, run(chromedp.Evaluate[string]("/*assert*/ String("+expression+")")), expected)
}

var uses = map[string]struct {
	path string
	use  func()
}{
	"page": {"/", func() { expect("document.title", "debugspec") }},
	"click": {"/", func() {
		run(chromedp.Click(chromedp.CSS("#button")))
		expect("window.clicks", "1")
	}},
	"typing": {"/form.html", func() {
		run(chromedp.SendKeys(chromedp.CSS("#name"), "Ada"))
		expect("document.getElementById('name').value", "Ada")
	}},
	"text": {"/cases/dom.html", func() {
		check("the text", run(chromedp.Text(chromedp.CSS("#title"))), "Grüner Tee")
		check("whether the markup has the item", strings.Contains(run(chromedp.OuterHTML(chromedp.CSS("#menu"))), "Sencha"), true)
	}},
	"history": {"/form.html", func() {
		run(chromedp.Navigate(given("ORIGIN") + "/second.html"))
		run(chromedp.NavigateBack())
		expect("document.title", "Form")
	}},
	"viewport": {"/", func() {
		run(chromedp.EmulateViewport(900, 700))
		run(chromedp.Reload())
		expect("innerWidth + 'x' + innerHeight", "900x700")
	}},
	"screenshot": {"/", func() { check("the signature", signature(run(chromedp.CaptureScreenshot())), "PNG") }},
	"pdf":        {"/", func() { check("the signature", signature(run(chromedp.PrintToPDF())), "PDF") }},
}

func main() {
	drive(func() {
		scenario := uses[given("SCENARIO")]
		step("connect")
		browser, disconnect := remote.NewAllocator(context.Background(), given("SOCKET"))
		opened, closePage := chromedp.NewContext(browser)
		page = opened
		run(chromedp.Steps())
		step("goto")
		run(chromedp.Navigate(given("ORIGIN") + scenario.path))
		step(useStep())
		scenario.use()
		step("close")
		closePage()
		disconnect()
	})
}
