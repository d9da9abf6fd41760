// Package pipeline tests dayclose against MySQL, Sqoop, Maxwell, Kafka, HBase and HDFS themselves.
package pipeline
