package org.apache.spark.sql.execution.stoker.nodes

import java.util.concurrent.{Future => JavaFuture, TimeUnit, TimeoutException}

import scala.concurrent.{Future, Promise}

import org.apache.spark.TaskContext
import org.apache.spark.broadcast.Broadcast
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.plans.logical.Statistics
import org.apache.spark.sql.catalyst.plans.physical.{
  BroadcastMode,
  BroadcastPartitioning,
  Partitioning,
  SinglePartition
}
import org.apache.spark.sql.errors.QueryExecutionErrors
import org.apache.spark.sql.execution.adaptive.BroadcastQueryStageExec
import org.apache.spark.sql.execution.exchange.{BroadcastExchangeExec, ReusedExchangeExec}
import org.apache.spark.sql.execution.metric.{SQLMetric, SQLMetrics}
import org.apache.spark.sql.execution.stoker.runtime.{NodeMetrics, PipelineRowsRDD}
import org.apache.spark.sql.execution.stoker.shuffle.Block
import org.apache.spark.sql.execution.stoker.{BroadcastExchangeShim, SparkShim}
import org.apache.spark.sql.execution.{SQLExecution, SparkPlan}

/**
 * Broadcasts its child's rows as blocks, of which each executor builds a table. It also gives Spark's own relation,
 * when asked: dynamic partition pruning reads that, and so does a join that stays in Spark.
 */
case class StokerBroadcastExchangeExec(mode: BroadcastMode, child: SparkPlan)
    extends BroadcastExchangeShim
    with StokerExec {
  import NodeMetrics._

  override def outputPartitioning: Partitioning = BroadcastPartitioning(mode)
  override protected def details: Seq[Any] = Nil
  override protected def doCanonicalize(): SparkPlan = copy(mode.canonicalized, child.canonicalized)
  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan = copy(child = newChild)

  override lazy val metrics: Map[String, SQLMetric] = create(sparkContext, Seq(Rows, Time, Bytes, PeakMemory))

  override def runtimeStatistics: Statistics = Statistics(metrics(Bytes).value, Some(metrics(Rows).value))

  @transient private lazy val promise = Promise[Broadcast[Any]]()
  @transient override lazy val completionFuture: Future[Broadcast[Any]] = promise.future

  @transient override lazy val relationFuture: JavaFuture[Broadcast[Any]] =
    SQLExecution.withThreadLocalCaptured(session, BroadcastExchangeExec.executionContext) {
      try {
        val broadcast = collectAndBroadcast()
        promise.success(broadcast)
        broadcast
      } catch {
        case failure: Throwable =>
          promise.tryFailure(failure)
          throw failure
      }
    }

  private def collectAndBroadcast(): Broadcast[Any] = {
    claimJobs()
    val blocks =
      sparkContext.runJob(StokerExchangeExec.blocksOf(this, child, SinglePartition), new CollectBlocks).flatten
    val maxBytes = SparkShim.maxBroadcastBytes(conf)
    if (metrics(Bytes).value >= maxBytes) {
      throw QueryExecutionErrors.cannotBroadcastTableOverMaxTableBytesError(maxBytes, metrics(Bytes).value)
    }
    metrics(Rows).add(blocks.map(Block.rows(_).toLong).sum)
    val execution = sparkContext.getLocalProperty(SQLExecution.EXECUTION_ID_KEY)
    SQLMetrics.postDriverMetricUpdates(sparkContext, execution, Seq(metrics(Rows)))
    sparkContext.broadcast(blocks).asInstanceOf[Broadcast[Any]]
  }

  override protected def doPrepare(): Unit = relationFuture

  def blocks(): Broadcast[Array[Array[Byte]]] = executeQuery {
    try {
      relationFuture.get(conf.broadcastTimeout, TimeUnit.SECONDS).asInstanceOf[Broadcast[Array[Array[Byte]]]]
    } catch {
      case timeout: TimeoutException =>
        cancelClaimedJobs()
        relationFuture.cancel(true)
        throw QueryExecutionErrors.executeBroadcastTimeoutError(conf.broadcastTimeout, Some(timeout))
    }
  }

  def rowCount: Int = Math.toIntExact(blocks().value.map(Block.rows(_).toLong).sum)

  @transient private lazy val sparkRelation: Broadcast[Any] = {
    val builder = new PipelineBuilder(conf, new NodeMetrics(nodeName, Map.empty))
    val decoder = builder.build(builder.readBroadcast(blocks(), output).rel, output.size)
    val rows = new PipelineRowsRDD(sparkContext, decoder, Seq(sparkContext.parallelize(Seq("one task"), 1)))
    sparkContext.broadcast(mode.transform(rows.map(_.copy()).collect()))
  }

  override protected[sql] def doExecuteBroadcast[T](): Broadcast[T] = {
    // A lazy value holds this node's lock while it is computed, and the thread that collects the blocks needs that.
    blocks()
    sparkRelation.asInstanceOf[Broadcast[T]]
  }

  override protected def doExecute(): RDD[InternalRow] =
    throw QueryExecutionErrors.executeCodePathUnsupportedError(nodeName)
}

object StokerBroadcastExchangeExec {

  /** The native broadcast that a join's build side is, if it is one. */
  def beneath(plan: SparkPlan): Option[StokerBroadcastExchangeExec] = plan match {
    case exchange: StokerBroadcastExchangeExec => Some(exchange)
    case stage: BroadcastQueryStageExec => beneath(stage.plan)
    case reused: ReusedExchangeExec => beneath(reused.child)
    case _ => None
  }
}

// A class and not a lambda, whose bytecode Spark would take milliseconds to inspect.
private final class CollectBlocks
    extends ((TaskContext, Iterator[Product2[Int, Array[Byte]]]) => Array[Array[Byte]])
    with Serializable {
  override def apply(task: TaskContext, records: Iterator[Product2[Int, Array[Byte]]]): Array[Array[Byte]] =
    records.map(_._2).toArray
}
