package org.apache.spark.sql.execution.stoker

import org.apache.spark.sql.catalyst.expressions.{Expression, TimeAdd}
import org.apache.spark.sql.execution.exchange.BroadcastExchangeExec
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.DataType

trait ChangedIn41 {
  def addToTimestamp(timestamp: Expression, interval: Expression, zone: Option[String]): Expression =
    TimeAdd(timestamp, interval, zone)

  def maxBroadcastBytes(conf: SQLConf): Long = BroadcastExchangeExec.MAX_BROADCAST_TABLE_BYTES

  def wrongTypesFromPython(operation: String, expected: Seq[DataType], actual: Seq[DataType]): Throwable =
    new AssertionError(
      s"Invalid schema from $operation: expected ${expected.mkString(", ")}, got ${actual.mkString(", ")}")
}
