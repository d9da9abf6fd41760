// Package recipes holds zip and asof to the SQL that people write by hand, as Spark runs it.
package recipes
