// Package hivefiles tests that Spark and Hive read the part files that dayclose writes, and that dayclose reads theirs.
package hivefiles
