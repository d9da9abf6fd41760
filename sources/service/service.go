// Package service holds what the readers of servers share: the form of their URLs, and their patience.
package service

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"dayclose/internal/usage"
)

// A URL is scheme://host,host/name?option=value. It never holds a password, so it can be shown.
type URL struct {
	Hosts   []string // each with its port
	Name    string
	Options map[string]string
	// Timeout is how long one request may take, with its retries.
	Timeout time.Duration

	scheme string
}

// A Syntax says what one kind of URL may hold. Each also takes the option "timeout".
type Syntax struct {
	Scheme, Port, Example string
	// Options maps each option to the values that it takes, or to nil if it takes any.
	Options map[string][]string
}

// Parse reads a URL. Its errors repeat no part of one that could be a misplaced password.
func (s Syntax) Parse(text string) (*URL, error) {
	rest, query, _ := strings.Cut(strings.TrimPrefix(text, s.Scheme+"://"), "?")
	// An @ belongs only in an option's value, such as a user's name.
	if before, _, found := strings.Cut(query, "@"); strings.Contains(rest, "@") || found && !strings.Contains(before, "=") {
		return nil, usage.Errorf("a %s:// URL takes no user or password before its hosts, where logs would show them: see docs/%[1]s.md", s.Scheme)
	}
	hosts, name, _ := strings.Cut(rest, "/")
	u := &URL{Name: strings.TrimSuffix(name, "/"), Options: map[string]string{}, Timeout: time.Minute, scheme: s.Scheme}
	values, err := url.ParseQuery(query)
	if u.Hosts = strings.Split(hosts, ","); err != nil || slices.Contains(u.Hosts, "") || u.Name == "" || strings.Contains(u.Name, "/") {
		return nil, usage.Errorf("the %s:// URL cannot be read: write it like %s", s.Scheme, s.Example)
	}
	for i, host := range u.Hosts {
		if _, _, err := net.SplitHostPort(host); err != nil {
			u.Hosts[i] = host + ":" + s.Port
		}
	}
	for _, option := range slices.Sorted(maps.Keys(values)) {
		value := values.Get(option)
		allowed, known := s.Options[option]
		switch {
		case option == "timeout":
			if u.Timeout, err = time.ParseDuration(value); err != nil || u.Timeout <= 0 {
				return nil, usage.Errorf("in a %s:// URL, timeout is a length of time such as 90s", s.Scheme)
			}
		case !known:
			return nil, usage.Errorf("the %s:// URL has an unknown option: it takes %s and timeout",
				s.Scheme, strings.Join(slices.Sorted(maps.Keys(s.Options)), ", "))
		case allowed != nil && !slices.Contains(allowed, value):
			return nil, usage.Errorf("in a %s:// URL, %s is one of: %s", s.Scheme, option, strings.Join(allowed, ", "))
		}
		u.Options[option] = value
	}
	return u, nil
}

// String is the URL without its options.
func (u *URL) String() string {
	return u.scheme + "://" + strings.Join(u.Hosts, ",") + "/" + u.Name
}

type final struct{ error }

func (f final) Unwrap() error { return f.error }

// Final marks an error that another try would only repeat.
func Final(err error) error { return final{err} }

// Retry calls try until it succeeds, fails with a Final error, or has used up the URL's timeout.
func (u *URL) Retry(ctx context.Context, try func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, u.Timeout)
	defer cancel()
	cause := errors.New("no answer")
	for pause := 50 * time.Millisecond; limited.Err() == nil; pause = min(2*pause, 5*time.Second) {
		err := try(limited)
		if err == nil || errors.As(err, new(final)) {
			return err
		}
		if !errors.Is(err, context.DeadlineExceeded) {
			cause = err
		}
		select {
		case <-time.After(pause):
		case <-limited.Done():
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return fmt.Errorf("gave up after %v: %w; check that the servers are up and can be reached from here, or wait longer with ?timeout=5m", u.Timeout, cause)
}
