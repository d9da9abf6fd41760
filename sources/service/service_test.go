package service

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"dayclose/internal/usage"
)

var syntax = Syntax{Scheme: "kafka", Port: "9092", Options: map[string][]string{"user": nil, "tls": {"true"}}}

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"kafka://a/log":                          "kafka://a:9092/log map[] 1m0s",
		"kafka://a:1,b,[::1]/ns:log/?user=a@b.c": "kafka://a:1,b:9092,[::1]:9092/ns:log map[user:a@b.c] 1m0s",
		"kafka://a/log?tls=true&timeout=2s":      "kafka://a:9092/log map[timeout:2s tls:true] 2s",
	} {
		u, err := syntax.Parse(text)
		if err != nil || fmt.Sprint(u, u.Options, u.Timeout) != want {
			t.Errorf("%s: got %+v, %v", text, u, err)
		}
	}
	for _, text := range []string{"", "a", "/log", "a,/log", "a/b/c", "a/log?tls=yes", "a/log?timeout=5", "a/log?other=1"} {
		if _, err := syntax.Parse("kafka://" + text); !usage.Is(err) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("kafka://a:1,b/log?user=x&timeout=1s")
	f.Add("kafka://user:password@a/log")
	f.Fuzz(func(t *testing.T, text string) {
		if u, err := syntax.Parse(text); err == nil && strings.ContainsAny(u.String(), "@?") {
			t.Errorf("%q shows as %s", text, u)
		}
	})
}

func TestRetry(t *testing.T) {
	u, down := &URL{Timeout: 200 * time.Millisecond}, errors.New("down")
	if err := u.Retry(t.Context(), func(context.Context) error { return down }); !errors.Is(err, down) || !strings.Contains(err.Error(), "gave up") {
		t.Errorf("a lasting failure: %v", err)
	}
	u.Timeout = time.Hour
	outcomes := []error{down, nil, Final(down)}
	next := func(context.Context) (err error) {
		err, outcomes = outcomes[0], outcomes[1:]
		return err
	}
	if err := u.Retry(t.Context(), next); err != nil {
		t.Errorf("a passing failure: %v", err)
	}
	if err := u.Retry(t.Context(), next); !errors.Is(err, down) {
		t.Errorf("a final failure: %v", err)
	}
}
