package org.apache.spark.sql.execution.stoker

import org.apache.spark.sql.catalyst.expressions.{Expression, TimestampAddInterval}
import org.apache.spark.sql.errors.QueryExecutionErrors
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.DataType

trait ChangedIn41 {
  def addToTimestamp(timestamp: Expression, interval: Expression, zone: Option[String]): Expression =
    TimestampAddInterval(timestamp, interval, zone)

  def maxBroadcastBytes(conf: SQLConf): Long = conf.maxBroadcastTableSizeInBytes

  def wrongTypesFromPython(operation: String, expected: Seq[DataType], actual: Seq[DataType]): Throwable =
    QueryExecutionErrors.arrowDataTypeMismatchError(operation, expected, actual)
}
