// The scenarios of rod.
package main

import (
	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/proto"
)

var page *rod.Page

// Rod's own way to evaluate wraps the script in one of its own, which a recording leaves out.
func expect(expression, expected string) {
	command := proto.RuntimeEvaluate{Expression: "/*assert*/ String(" + expression + ")"}
	check(expression, must(command.Call(page)).Result.Value.Str(), expected)
}

var uses = map[string]struct {
	path string
	use  func()
}{
	"page": {"/", func() { check("the title", page.MustEval("() => document.title").Str(), "debugspec") }},
	"click": {"/", func() {
		page.MustElement("#button").MustClick()
		expect("window.clicks", "1")
	}},
	"typing": {"/form.html", func() {
		check("the field", page.MustElement("#name").MustInput("Ada").MustText(), "Ada")
	}},
	"text": {"/cases/dom.html", func() {
		check("the text", page.MustElement("#title").MustText(), "Grüner Tee")
		check("the markup", page.MustElement("#special").MustHTML(), `<p id="special" class="tea">Oolong</p>`)
	}},
	"dialog": {"/", func() {
		wait, handle := page.MustHandleDialog()
		go func() {
			wait()
			handle(true, "Ada")
		}()
		expect("prompt('Name?')", "Ada")
	}},
	"screenshot": {"/", func() { check("the signature", signature(page.MustScreenshot()), "PNG") }},
	"pdf":        {"/", func() { check("the signature", signature(page.MustPDF()), "PDF") }},
}

func main() {
	drive(func() {
		scenario := uses[given("SCENARIO")]
		step("connect")
		page = rod.New().ControlURL(given("SOCKET")).MustConnect().MustPage()
		step("goto")
		page.MustNavigate(given("ORIGIN") + scenario.path).MustWaitLoad()
		step(useStep())
		scenario.use()
		step("close")
		page.MustClose()
	})
}
