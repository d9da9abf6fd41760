package jobs

import (
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"dayclose/internal/clock"
	"dayclose/internal/usage"
)

// Required is the error for a flag that must be given.
func Required(flag, example string) error {
	return usage.Errorf("%s is required, as in %s %s", flag, flag, example)
}

// OneOf checks a flag that takes one of some words, or nothing.
func OneOf(flag, value string, words ...string) error {
	if value == "" || slices.Contains(words, value) {
		return nil
	}
	return usage.Errorf("%s %s is not one of: %s", flag, value, strings.Join(words, ", "))
}

// ParseDate reads a flag that holds a day.
func ParseDate(flag, text string) (clock.Day, error) {
	if text == "" {
		return 0, Required(flag, "2019-07-31")
	}
	day, err := clock.ParseDay(text)
	if err != nil || day >= clock.LastDay-1 {
		return 0, usage.Errorf("%s %s is not a date such as 2019-07-31 or 20190731", flag, text)
	}
	return day, nil
}

// Defaults returns options as they are before any flag is given.
func Defaults[T any, P interface {
	*T
	Bind(*pflag.FlagSet)
}]() T {
	var options T
	P(&options).Bind(pflag.NewFlagSet("", pflag.ContinueOnError))
	return options
}
