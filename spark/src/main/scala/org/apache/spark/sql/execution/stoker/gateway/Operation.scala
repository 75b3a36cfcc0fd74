package org.apache.spark.sql.execution.stoker.gateway

import java.time.LocalTime
import java.time.temporal.ChronoUnit
import java.util.UUID
import java.util.concurrent.TimeUnit.MILLISECONDS
import java.util.concurrent.{CountDownLatch, LinkedBlockingQueue}

import org.apache.hive.service.rpc.thrift.{TOperationState, TRowSet}
import org.apache.spark.sql.types.StructType

/** A statement or a request for metadata, with its state, its log and its rows. */
private class Operation {
  private val MostLogLines = 1000

  val id: UUID = UUID.randomUUID()
  val startedAt: Long = System.currentTimeMillis()

  private val ended = new CountDownLatch(1)
  private val unreadLog = new LinkedBlockingQueue[String](MostLogLines)
  @volatile private var outcome: Option[(TOperationState, Either[Throwable, Result])] = None
  private val cursorLock = new Object
  private var cursor: Option[Cursor] = None

  def state: TOperationState = outcome.fold(TOperationState.RUNNING_STATE)(_._1)
  def failure: Option[Throwable] = outcome.flatMap(_._2.left.toOption)
  def hasRows: Boolean = outcome.forall(_._2.exists(_.schema.nonEmpty))
  def awaitEnd(millis: Long): Unit = ended.await(millis, MILLISECONDS)

  /** Clients fail at a result with no columns. */
  def schema: StructType = if (result.schema.isEmpty) new StructType().add("Result", "string") else result.schema

  def fetch(maxRows: Long, rewinds: Boolean): TRowSet = cursorLock.synchronized {
    if (rewinds || cursor.isEmpty) cursor = Some(new Cursor(schema, result.rows()))
    cursor.get.next(maxRows)
  }

  def mayHaveMore: Boolean = cursorLock.synchronized(!cursor.exists(_.isExhausted))

  def log(line: String): Unit = unreadLog.offer(s"${LocalTime.now.truncatedTo(ChronoUnit.SECONDS)} $line")
  def readLog(maxLines: Long): List[String] =
    Iterator.continually(unreadLog.poll()).take(maxLines.min(MostLogLines).toInt).takeWhile(_ != null).toList

  def cancel(): Unit = ()

  def close(): Unit = {
    cancel()
    outcome.foreach(_._2.foreach(_.close()))
  }

  /** False if it has ended already. `announce` runs before a client can see the end. */
  final def end(state: TOperationState, result: Either[Throwable, Result])(announce: => Unit): Boolean = synchronized {
    val isFirst = outcome.isEmpty
    if (isFirst) {
      announce
      outcome = Some(state -> result)
      ended.countDown()
    }
    isFirst
  }

  private def result: Result =
    outcome.getOrElse(throw new Refusal("The statement is still running"))._2.fold(failure => throw failure, identity)
}
