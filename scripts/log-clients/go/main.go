// Sends a few commands with chromedp or rod, which log them: driver chromedp|rod SOCKET
package main

import (
	"context"
	"log"
	"os"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/remote"
	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"
)

const expression = `'é😀\n' + "<- {\"id\":1}"`

func main() {
	file, err := os.Create(os.Getenv("LOG"))
	if err != nil {
		log.Fatal(err)
	}
	clients := map[string]func(string, *os.File) error{"chromedp": withChromedp, "rod": withRod}
	if err := clients[os.Args[1]](os.Args[2], file); err != nil {
		log.Fatal(err)
	}
}

func withChromedp(socket string, file *os.File) error {
	browser, disconnect := remote.NewAllocator(context.Background(), socket)
	defer disconnect()
	page, closePage := chromedp.NewContext(browser, chromedp.WithDebugf(log.New(file, "", log.LstdFlags).Printf))
	defer closePage()
	_, err := chromedp.Run(page, chromedp.Evaluate[string](expression))
	return err
}

func withRod(socket string, file *os.File) error {
	client := cdp.New().Logger(log.New(file, "[cdp] ", log.LstdFlags)).Start(cdp.MustConnectWS(socket))
	page := rod.New().Client(client).MustConnect().MustPage()
	if _, err := (proto.RuntimeEvaluate{Expression: expression}).Call(page); err != nil {
		return err
	}
	// For the way in which it logs no parameters, and an error.
	_, _ = client.Call(context.Background(), string(page.SessionID), "No.suchMethod", nil)
	return page.Close()
}
