// The driver's half of the protocol in docs/writing-a-client.md, for drivers in Go. A build copies it beside their own files.
package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
)

var acknowledgements = bufio.NewReader(os.Stdin)

// given reads what the recorder tells a driver, such as ORIGIN.
func given(name string) string {
	return os.Getenv("DEBUGSPEC_" + name)
}

// drive runs a scenario, which fails by a panic, and reports how it ends.
func drive(scenario func()) {
	defer func() {
		if cause := recover(); cause != nil {
			report("failed", fmt.Sprint(cause))
		}
	}()
	scenario()
	report("done", struct{}{})
}

func step(name string) {
	report("step", name)
	if _, err := acknowledgements.ReadString('\n'); err != nil {
		os.Exit(1)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(what string, actual, expected any) {
	if !reflect.DeepEqual(actual, expected) {
		panic(fmt.Sprintf("%s: expected %#v, got %#v", what, expected, actual))
	}
}

// signature gives PNG or PDF for a file of that format.
func signature(file []byte) string {
	return string(file[min(1, len(file)):min(4, len(file))])
}

func report(key string, value any) {
	fmt.Println(string(must(json.Marshal(map[string]any{key: value}))))
}

// useStep names the step after the opening. A feature's has to differ from those of the scenario page.
func useStep() string {
	if given("SCENARIO") == "page" {
		return "evaluate"
	}
	return "use"
}
