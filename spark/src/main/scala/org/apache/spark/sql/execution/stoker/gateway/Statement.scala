package org.apache.spark.sql.execution.stoker.gateway

import java.util.concurrent.CountDownLatch
import java.util.concurrent.TimeUnit.{MILLISECONDS, SECONDS}

import org.apache.commons.lang3.exception.ExceptionUtils
import org.apache.hive.service.rpc.thrift.TOperationState._
import org.apache.hive.service.rpc.thrift.{TOperationState, TRowSet}
import org.apache.spark.sql.catalyst.plans.logical.Command
import org.apache.spark.sql.execution.stoker.access.{AccessDenied, Guard}

/** Runs on a thread of its own, so that it can be cancelled. */
private final class Statement(session: ClientSession, sql: String, overlay: Map[String, String]) extends Operation {
  private val RecancelMillis = 200L

  private val engine = session.engine
  private val redaction = new Redaction(sql)
  private val analyzed = new CountDownLatch(1)
  private val broadcasts = engine.broadcasts.openAccount(id.toString)
  private var worker: Option[Thread] = None
  @volatile private var hasNoColumns = false

  def start(timeoutSeconds: Long): Unit = {
    engine.report(session.request, id.toString, "running", redaction.statement)
    log(s"Statement $id has started in ${engine.spark.sparkContext.applicationId}")
    val timeOut: Runnable = () =>
      stop(TIMEDOUT_STATE, new Refusal(s"Query timed out after $timeoutSeconds seconds", "HYT00"))
    val timeout = Some(timeoutSeconds).filter(_ > 0).map(engine.timer.schedule(timeOut, _, SECONDS))
    engine.threads.execute { () =>
      try run()
      finally timeout.foreach(_.cancel(false))
    }
  }

  /** A client asks at once whether there will be rows. */
  def awaitAnalysis(millis: Long): Unit = analyzed.await(millis, MILLISECONDS)

  override def hasRows: Boolean = !hasNoColumns && super.hasRows

  override def fetch(maxRows: Long, rewinds: Boolean): TRowSet = working(super.fetch(maxRows, rewinds))

  override def cancel(): Unit = stop(CANCELED_STATE, new Refusal("Query was cancelled", "HY008"))

  override def close(): Unit = {
    super.close()
    broadcasts.close()
  }

  private def run(): Unit =
    try {
      synchronized { worker = Some(Thread.currentThread) }
      if (state == RUNNING_STATE) {
        val result = working(withOverlay(compute()))
        if (!finish(FINISHED_STATE, Right(result))) result.close()
      }
    } catch {
      case failure: Throwable =>
        finish(ERROR_STATE, Left(failure))
        if (failure.isInstanceOf[OutOfMemoryError]) engine.onFailure(failure)
    } finally {
      synchronized { worker = None }
      analyzed.countDown()
    }

  private def compute(): Result = {
    val plan = Guard.analyze(session.spark, sql)
    hasNoColumns = plan.isInstanceOf[Command] && plan.output.isEmpty
    analyzed.countDown()
    broadcasts.watching(session.spark, plan)(Result.of(session.spark, plan))
  }

  private def working[T](body: => T): T = session.acting(engine.jobs.running(this, redaction.statement)(body))

  private def withOverlay[T](body: => T): T = {
    val conf = session.spark.conf
    val earlier = overlay.keys.map(key => key -> conf.getAll.get(key)).toList
    try {
      overlay.foreach { case (key, value) => session.set(key, value) }
      body
    } finally {
      for ((key, value) <- earlier if conf.getAll.get(key) != value) value.fold(conf.unset(key))(conf.set(key, _))
    }
  }

  private def stop(state: TOperationState, reason: Refusal): Unit = {
    if (finish(state, Left(reason))) synchronized(worker.foreach(_.interrupt()))
    cancelJobs()
  }

  /** Until the thread has stopped, for it may be about to submit another. */
  private def cancelJobs(): Unit = {
    engine.jobs.cancel(this)
    val again: Runnable = () => cancelJobs()
    if (state != FINISHED_STATE && synchronized(worker.nonEmpty))
      engine.timer.schedule(again, RecancelMillis, MILLISECONDS)
  }

  private def finish(state: TOperationState, result: Either[Throwable, Result]): Boolean = end(state, result) {
    val failure = result.left.toOption
    val name = state match {
      case FINISHED_STATE => "finished"
      case CANCELED_STATE => "cancelled"
      case TIMEDOUT_STATE => "timed_out"
      case _ if failure.exists(ExceptionUtils.indexOfType(_, classOf[AccessDenied]) >= 0) => "denied"
      case _ => "failed"
    }
    log(s"Statement $id has ended after ${System.currentTimeMillis() - startedAt} ms: $name")
    engine.report(session.request, id.toString, name, failure.map(Failures.describe).fold("")(redaction.error))
  }
}
