package org.apache.spark.sql.execution.stoker.shuffle

import java.io.InputStream

import scala.collection.mutable
import scala.util.Try

import org.apache.commons.io.input.CountingInputStream
import org.apache.spark.SparkEnv
import org.apache.spark.serializer.SerializerManager
import org.apache.spark.storage.BlockId

/** Opens the streams of one shuffle read, and keeps count of what each gave. */
private final class FetchedStreams(env: SparkEnv) extends SerializerManager(env.serializer, env.conf) {
  private val isRaw = Transport.usesFiles
  private val earlier = mutable.ArrayBuffer.empty[(BlockId, Long)]
  private var current: Option[(BlockId, CountingInputStream)] = None

  /** The engine's own files are neither compressed nor encrypted by Spark. */
  override def wrapStream(block: BlockId, stream: InputStream): InputStream = {
    earlier ++= currentCount
    val counted = new CountingInputStream(stream)
    current = Some(block -> counted)
    if (isRaw) counted else env.serializerManager.wrapStream(block, counted)
  }

  def latest: Option[BlockId] = current.map(_._1)

  def bytesRead: Long = counts.map(_._2).sum

  /** A block of this executor's that gave fewer bytes than its index promises. */
  def cutShort: Option[BlockId] = counts.collectFirst {
    case (block, bytes) if Try(env.blockManager.getLocalBlockData(block).size).toOption.exists(_ > bytes) => block
  }

  private def counts: Iterator[(BlockId, Long)] = earlier.iterator ++ currentCount.iterator

  private def currentCount: Option[(BlockId, Long)] = current.map { case (block, in) => block -> in.getByteCount }
}
