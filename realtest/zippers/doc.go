// Package zippers holds zip and asof to the SQL that people write by hand, as Spark runs it, and to a real S3.
package zippers
