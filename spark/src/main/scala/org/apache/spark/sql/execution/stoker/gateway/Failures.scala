package org.apache.spark.sql.execution.stoker.gateway

import scala.collection.JavaConverters._

import org.apache.commons.lang3.exception.ExceptionUtils
import org.apache.hive.service.rpc.thrift.{TStatus, TStatusCode}
import org.apache.spark.SparkThrowable
import org.apache.spark.sql.execution.stoker.access.AccessDenied

private final class Refusal(message: String, val sqlState: String = "HY000") extends RuntimeException(message)

/** Errors as clients and logs are told them. */
private[gateway] object Failures {
  private val Longest = 4000

  /** The message, and that of the deepest cause if it says more, without traces. */
  def describe(failure: Throwable): String = {
    val messages = ExceptionUtils.getThrowableList(failure).asScala.map { cause =>
      val isPlain = cause.isInstanceOf[SparkThrowable] || cause.getClass.getName.contains(".stoker.")
      Option(cause.getMessage).filter(_ => isPlain).getOrElse(cause.toString).split("\n\\s+at ")(0).trim.take(Longest)
    }
    if (messages.head.contains(messages.last)) messages.head else s"${messages.head}\nCaused by: ${messages.last}"
  }

  def sqlStateOf(failure: Throwable): String = failure match {
    case refusal: Refusal => refusal.sqlState
    case _: AccessDenied => "42501"
    case spark: SparkThrowable if spark.getSqlState != null => spark.getSqlState
    case _ => "HY000"
  }

  def statusOf(failure: Throwable): TStatus = {
    val status = new TStatus(TStatusCode.ERROR_STATUS)
    status.setErrorMessage(describe(failure))
    status.setSqlState(sqlStateOf(failure))
    status
  }
}
