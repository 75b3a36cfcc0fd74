package org.apache.spark.sql.execution.stoker.gateway

import java.util.BitSet

import scala.collection.concurrent.TrieMap

import org.apache.spark.SparkContext
import org.apache.spark.scheduler.{SparkListener, SparkListenerStageCompleted, SparkListenerStageSubmitted}

/** Ties Spark's jobs to operations: to cancel them, to share the executors fairly, and to log their progress. */
private final class Jobs(context: SparkContext) extends SparkListener {
  private val operations = TrieMap.empty[String, Operation]
  private val byStage = TrieMap.empty[Int, String]
  // Spark never forgets a scheduler pool, so they are used again.
  private val busyPools = new BitSet

  context.addSparkListener(this)

  def running[T](operation: Operation, description: String)(body: => T): T = {
    val id = operation.id.toString
    val pool = takePool()
    operations(id) = operation
    context.setJobGroup(id, description.take(1000), interruptOnCancel = false)
    context.setLocalProperty(Jobs.Operation, id)
    context.setLocalProperty("spark.scheduler.pool", s"statement-$pool")
    try body
    finally {
      context.getLocalProperties.clear()
      operations.remove(id)
      synchronized(busyPools.clear(pool))
    }
  }

  def cancel(operation: Operation): Unit =
    if (operations.contains(operation.id.toString) || operation.failure.nonEmpty)
      context.cancelJobGroup(operation.id.toString)

  override def onStageSubmitted(event: SparkListenerStageSubmitted): Unit =
    for (id <- Option(event.properties).flatMap(properties => Option(properties.getProperty(Jobs.Operation)))) {
      byStage(event.stageInfo.stageId) = id
      operations.get(id).foreach(_.log(s"Stage ${event.stageInfo.stageId} has ${event.stageInfo.numTasks} tasks"))
    }

  override def onStageCompleted(event: SparkListenerStageCompleted): Unit = {
    val verb = if (event.stageInfo.failureReason.isEmpty) "finished" else "failed"
    byStage
      .remove(event.stageInfo.stageId)
      .flatMap(operations.get)
      .foreach(_.log(s"Stage ${event.stageInfo.stageId} has $verb"))
  }

  private def takePool(): Int = synchronized {
    val pool = busyPools.nextClearBit(0)
    busyPools.set(pool)
    pool
  }
}

private object Jobs {

  /** A local property, which Spark passes on to the threads that work for a query. */
  val Operation = "stoker.operation"
}
