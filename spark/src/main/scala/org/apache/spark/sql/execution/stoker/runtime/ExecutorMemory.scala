package org.apache.spark.sql.execution.stoker.runtime

import java.nio.charset.StandardCharsets.UTF_8
import java.nio.file.{Files, Paths}

import scala.collection.mutable

import org.apache.spark.internal.config
import org.apache.spark.memory.MemoryMode
import org.apache.spark.util.Utils
import org.apache.spark.{SparkConf, SparkEnv}

/**
 * The ceiling on an executor's native memory, which comes on top of what Spark's memory manager grants, and each
 * task's share of it. The ceiling is the user's limit or, if that is lower, what the container has room for.
 */
object ExecutorMemory {
  private val Megabyte = 1L << 20
  private val ContainerMargin = 96 * Megabyte
  private val MinimumOverhead = 384 * Megabyte

  // However full the container is, a task needs this much to make progress.
  private val MinimumShare = 16 * Megabyte

  private val usedByTask = mutable.Map.empty[Long, Long]
  private var usedByTables = 0L

  def mode: MemoryMode = SparkEnv.get.memoryManager.tungstenMemoryMode

  def used: Long = synchronized(usedByTask.values.sum + usedByTables)

  def grantToTask(task: Long, bytes: Long, limit: Long): Long = synchronized {
    val held = usedByTask.getOrElseUpdate(task, 0L)
    val ceiling = this.ceiling(limit)
    val granted =
      bytes.min(shareOf(ceiling) - held).min((ceiling - used).max(MinimumShare.min(limit / 8) - held)).max(0L)
    usedByTask(task) = held + granted
    granted
  }

  def returnFromTask(task: Long, bytes: Long): Unit = synchronized {
    usedByTask.get(task).foreach(held => usedByTask(task) = held - bytes)
  }

  def forgetTask(task: Long): Unit = synchronized(usedByTask -= task)

  /** What a task holds beyond its share, because other tasks have started or the heap has grown. */
  def excessOf(task: Long, limit: Long): Long = synchronized {
    (usedByTask.getOrElse(task, 0L) - shareOf(ceiling(limit))).max(0L)
  }

  /** Shared tables cannot spill, so they may take only half. */
  def grantToTable(bytes: Long, limit: Long): Boolean = synchronized {
    val ceiling = this.ceiling(limit)
    val fits = usedByTables + bytes <= ceiling / 2 && used + bytes <= ceiling
    if (fits) usedByTables += bytes
    fits
  }

  def returnFromTable(bytes: Long): Unit = synchronized(usedByTables -= bytes)

  private def shareOf(ceiling: Long): Long =
    ((ceiling - usedByTables) / usedByTask.size.max(1)).max(MinimumShare.min(ceiling / 8))

  private def ceiling(limit: Long): Long = containerBytes(SparkEnv.get.conf) match {
    case Some(container) => limit.min((container - ContainerMargin - residentBytes + used).max(8 * MinimumShare))
    case None => limit
  }

  // With an off-heap size the container has grown by it, and in local mode there is none.
  private def containerBytes(conf: SparkConf): Option[Long] =
    if (mode == MemoryMode.OFF_HEAP || Utils.isLocalMaster(conf)) {
      None
    } else {
      val heap = conf.get(config.EXECUTOR_MEMORY) * Megabyte
      val usualOverhead = (heap * conf.get(config.EXECUTOR_MEMORY_OVERHEAD_FACTOR)).toLong.max(MinimumOverhead)
      Some(heap + conf.get(config.EXECUTOR_MEMORY_OVERHEAD).fold(usualOverhead)(_ * Megabyte))
    }

  private def residentBytes: Long = {
    val status = new String(Files.readAllBytes(Paths.get("/proc/self/status")), UTF_8)
    "VmRSS:\\s*(\\d+) kB".r.findFirstMatchIn(status).fold(0L)(_.group(1).toLong * 1024)
  }
}
