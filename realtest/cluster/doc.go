// Package cluster holds --engine spark, on a real Spark, to the results of the local engine.
package cluster
