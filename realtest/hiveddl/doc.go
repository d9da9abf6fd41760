// Package hiveddl tests that Spark executes what dayclose ddl prints, and reads every table.
package hiveddl
