package org.apache.spark.sql.execution.stoker.shuffle

import java.io.IOException

import org.apache.spark.rdd.RDD
import org.apache.spark.shuffle.sort.SortShuffleManager
import org.apache.spark.shuffle.{BaseShuffleHandle, BlockStoreShuffleReader, FetchFailedException}
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.metric.{SQLMetric, SQLShuffleReadMetricsReporter}
import org.apache.spark.sql.execution.stoker.runtime.ExplainsCorruption
import org.apache.spark.storage.{BlockId, ShuffleBlockBatchId, ShuffleBlockId}
import org.apache.spark.{Partition, ShuffleDependency, SparkEnv, TaskContext}
import org.stoker.jni.{Chunk, ChunkSource, EngineException}

/** The reduce partitions from `firstReducer` up to `endReducer`, of the map tasks from `firstMap` up to `endMap`. */
private final case class BlockRange(index: Int, firstMap: Int, endMap: Int, firstReducer: Int, endReducer: Int)
    extends Partition

/** Each partition of a shuffle, as adaptive execution has cut it, as a source of blocks. */
final class ShuffledBlockRDD(
    dependency: ShuffleDependency[Int, Array[Byte], Array[Byte]],
    metrics: Map[String, SQLMetric],
    @transient private val specs: Array[ShufflePartitionSpec])
    extends RDD[ChunkSource](dependency.rdd.context, Seq(dependency)) {

  // Spark's RDD for rows knows where the data is. It is never run.
  @transient private val locations =
    new ShuffledRowRDD(dependency.asInstanceOf[ShuffleDependency[Int, InternalRow, InternalRow]], metrics, specs)

  override protected def getPartitions: Array[Partition] = specs.zipWithIndex.map {
    case (spec: CoalescedPartitionSpec, index) =>
      BlockRange(index, 0, Int.MaxValue, spec.startReducerIndex, spec.endReducerIndex)
    case (spec: PartialReducerPartitionSpec, index) =>
      BlockRange(index, spec.startMapIndex, spec.endMapIndex, spec.reducerIndex, spec.reducerIndex + 1)
    case (spec: PartialMapperPartitionSpec, index) =>
      BlockRange(index, spec.mapIndex, spec.mapIndex + 1, spec.startReducerIndex, spec.endReducerIndex)
    case (spec: CoalescedMapperPartitionSpec, index) =>
      BlockRange(index, spec.startMapIndex, spec.endMapIndex, 0, spec.numReducers)
  }

  override protected def getPreferredLocations(split: Partition): Seq[String] =
    locations.preferredLocations(locations.partitions(split.index))

  override def compute(split: Partition, task: TaskContext): Iterator[ChunkSource] =
    Iterator.single(new ShuffledBlocks(dependency, split.asInstanceOf[BlockRange], metrics, task))
}

private final class ShuffledBlocks(
    dependency: ShuffleDependency[Int, Array[Byte], Array[Byte]],
    range: BlockRange,
    metrics: Map[String, SQLMetric],
    task: TaskContext)
    extends ChunkSource
    with ExplainsCorruption {
  import range._

  private val env = SparkEnv.get
  private val readMetrics = task.taskMetrics().createTempShuffleReadMetrics()
  private val reporter = new SQLShuffleReadMetricsReporter(readMetrics, metrics)
  private val streams = new FetchedStreams(env)

  private val records = {
    val handle = dependency.shuffleHandle
    if (Transport.usesSortManager) {
      val batchFetch = SortShuffleManager.canUseBatchFetch(firstReducer, endReducer, task)
      val sortHandle = handle.asInstanceOf[BaseShuffleHandle[Int, Array[Byte], Array[Byte]]]
      new BlockStoreShuffleReader(sortHandle, locate(), task, reporter, streams, shouldBatchFetch = batchFetch).read()
    } else {
      env.shuffleManager
        .getReader[Int, Array[Byte]](handle, firstMap, endMap, firstReducer, endReducer, task, reporter)
        .read()
    }
  }

  override def next(): Chunk = if (records.hasNext) {
    val block = records.next()._2
    reporter.incRecordsRead(Block.rows(block) - 1L)
    new Chunk(block, block.length)
  } else {
    if (Transport.usesSortManager) requireAllBytes()
    null
  }

  override def explain(failure: EngineException): Option[Throwable] =
    streams.latest.filter(_ => failure.kind == EngineException.CorruptBlock).flatMap(fetchFailure(_, failure))

  // A file that is cut between two blocks fails no checksum, and Spark's streams just end early.
  private def requireAllBytes(): Unit = {
    val missing = readMetrics.localBytesRead + readMetrics.remoteBytesRead - streams.bytesRead
    if (missing > 0) {
      val cause = new IOException(s"The files of shuffle ${dependency.shuffleId} lack $missing bytes")
      throw streams.cutShort.orElse(streams.latest).flatMap(fetchFailure(_, cause)).getOrElse(cause)
    }
  }

  /** A fetch failure makes Spark run the map task again. */
  private def fetchFailure(fetched: BlockId, cause: Throwable): Option[Throwable] = {
    val origin = Some(fetched).collect {
      case ShuffleBlockId(_, mapId, reducer) => (mapId, reducer)
      case ShuffleBlockBatchId(_, mapId, reducer, _) => (mapId, reducer)
    }
    origin.flatMap { case (mapId, reducer) =>
      locate()
        .flatMap { case (address, blocks) =>
          blocks.collect { case (ShuffleBlockId(_, `mapId`, _), _, mapIndex) => (address, mapIndex) }
        }
        .toList
        .headOption
        .map { case (address, mapIndex) =>
          new FetchFailedException(address, dependency.shuffleId, mapId, mapIndex, reducer, cause)
        }
    }
  }

  private def locate() =
    env.mapOutputTracker.getMapSizesByExecutorId(dependency.shuffleId, firstMap, endMap, firstReducer, endReducer)
}
