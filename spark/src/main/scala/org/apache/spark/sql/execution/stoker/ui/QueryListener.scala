package org.apache.spark.sql.execution.stoker.ui

import scala.collection.mutable

import org.apache.spark.SparkConf
import org.apache.spark.scheduler._
import org.apache.spark.sql.execution.SQLExecution
import org.apache.spark.sql.execution.stoker.runtime.NodeMetrics
import org.apache.spark.sql.execution.ui.{SparkListenerSQLExecutionEnd, SparkListenerSQLExecutionStart}
import org.apache.spark.sql.internal.StaticSQLConf
import org.apache.spark.status.KVUtils.KVIndexParam
import org.apache.spark.status.{ElementTrackingStore, KVUtils}

/** A row of the tab. A history server keeps it on disk. */
final case class QuerySummary(
    @KVIndexParam executionId: Long,
    description: String,
    nativeOperators: Int = 0,
    fallbacks: Seq[String] = Nil,
    taskMilliseconds: Long = 0,
    rowsLeftToSpark: Long = 0,
    heapSpillBytes: Long = 0,
    diskSpillBytes: Long = 0,
    peakTaskBytes: Long = 0) {
  def operators: Int = nativeOperators + fallbacks.size
}

/** Sums up each query, from the events of a running application or of its log. */
final class QueryListener(conf: SparkConf, store: ElementTrackingStore) extends SparkListener {
  private val retained = conf.get(StaticSQLConf.UI_RETAINED_EXECUTIONS)
  private val running = mutable.Map.empty[Long, QuerySummary]
  private val executionOfStage = mutable.Map.empty[Int, Long]

  store.addTrigger(classOf[QuerySummary], retained) { count =>
    val oldest = KVUtils.viewToSeq(store.view(classOf[QuerySummary]), (count - retained).toInt)(_ => true)
    oldest.foreach(query => store.delete(classOf[QuerySummary], query.executionId))
  }

  override def onOtherEvent(event: SparkListenerEvent): Unit = event match {
    case start: SparkListenerSQLExecutionStart =>
      running(start.executionId) =
        summaryOf(start.executionId).copy(description = Option(start.description).getOrElse(""))
    // Without adaptive execution it comes before the start.
    case StokerConverted(execution, native, fallbacks) =>
      val query = summaryOf(execution)
      running(execution) =
        query.copy(nativeOperators = query.nativeOperators + native, fallbacks = query.fallbacks ++ fallbacks)
      save(execution)
    case end: SparkListenerSQLExecutionEnd =>
      save(end.executionId)
      running -= end.executionId
      executionOfStage --= executionOfStage.collect { case (stage, end.executionId) => stage }
    case _ =>
  }

  override def onJobStart(start: SparkListenerJobStart): Unit = for {
    properties <- Option(start.properties)
    execution <- Option(properties.getProperty(SQLExecution.EXECUTION_ID_KEY))
  } executionOfStage ++= start.stageIds.map(_ -> execution.toLong)

  override def onTaskEnd(end: SparkListenerTaskEnd): Unit =
    for (execution <- executionOfStage.get(end.stageId); task <- Option(end.taskMetrics)) update(execution) { query =>
      query.copy(
        taskMilliseconds = query.taskMilliseconds + task.executorRunTime,
        peakTaskBytes = query.peakTaskBytes.max(task.peakExecutionMemory))
    }

  override def onStageCompleted(end: SparkListenerStageCompleted): Unit =
    for (execution <- executionOfStage.get(end.stageInfo.stageId)) {
      def total(metric: String) = end.stageInfo.accumulables.values
        .filter(_.name.contains(NodeMetrics.Titles(metric)))
        .flatMap(_.value)
        .map(_.toString.toLong.max(0))
        .sum
      update(execution) { query =>
        query.copy(
          rowsLeftToSpark = query.rowsLeftToSpark + total(NodeMetrics.HostRows),
          heapSpillBytes = query.heapSpillBytes + total(NodeMetrics.HeapSpill),
          diskSpillBytes = query.diskSpillBytes + total(NodeMetrics.DiskSpill)
        )
      }
      save(execution)
    }

  private def summaryOf(execution: Long) = running.getOrElse(execution, QuerySummary(execution, ""))

  private def update(execution: Long)(change: QuerySummary => QuerySummary): Unit =
    running.get(execution).foreach(query => running(execution) = change(query))

  private def save(execution: Long): Unit =
    running.get(execution).filter(_.operators > 0).foreach(store.write(_, checkTriggers = true))
}
