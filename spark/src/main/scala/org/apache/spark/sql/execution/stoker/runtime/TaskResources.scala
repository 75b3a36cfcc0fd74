package org.apache.spark.sql.execution.stoker.runtime

import java.nio.charset.StandardCharsets.UTF_8
import java.util.concurrent.{ConcurrentHashMap, CopyOnWriteArrayList}

import org.apache.spark.TaskContext
import org.apache.spark.memory.MemoryConsumer
import org.stoker.jni.MemoryHost

/** What the pipelines of one Spark task have in common. It ends with the task, however that ends. */
final class TaskResources private (context: TaskContext) {
  private val task = context.taskAttemptId()
  private val reservations = new CopyOnWriteArrayList[Reservation]
  private var peak = 0L

  val spills = new SpillStore(context)

  /** One pipeline's memory. `reclaim` spills it if the pipeline is at rest, and gives the bytes released. */
  final class Reservation(limit: Long, reclaim: Long => Long)
      extends MemoryConsumer(
        context.taskMemoryManager(),
        context.taskMemoryManager().pageSizeBytes(),
        ExecutorMemory.mode)
      with MemoryHost {
    reservations.add(this)

    override def acquire(bytes: Long): Long = {
      var allowed = ExecutorMemory.grantToTask(task, bytes, limit)
      if (allowed < bytes) {
        SharedTables.evictIdle()
        reservations.forEach(other => if (other ne this) other.spill(bytes - allowed, this))
        allowed += ExecutorMemory.grantToTask(task, bytes - allowed, limit)
      }
      var granted = 0L
      try {
        if (allowed > 0) granted = acquireMemory(allowed)
      } finally {
        ExecutorMemory.returnFromTask(task, allowed - granted)
      }
      peak = peak.max(reservations.stream.mapToLong(_.getUsed).sum)
      granted
    }

    override def release(bytes: Long): Unit = {
      freeMemory(bytes)
      ExecutorMemory.returnFromTask(task, bytes)
    }

    // Stock Spark could hold no more than its heap either.
    override def maxOverdraft(): Long = Runtime.getRuntime.maxMemory

    override def name(): Array[Byte] = s"stage-${context.stageId()};task-$task".getBytes(UTF_8)

    override def spill(bytes: Long, trigger: MemoryConsumer): Long = if (trigger eq this) 0L else reclaim(bytes)

    def excess: Long = ExecutorMemory.excessOf(task, limit)

    def close(): Unit = reservations.remove(this)
  }

  private def close(): Unit = {
    TaskResources.byTask.remove(context)
    ExecutorMemory.forgetTask(task)
    context.taskMetrics().incPeakExecutionMemory(peak)
    spills.close()
  }
}

object TaskResources {
  private val byTask = new ConcurrentHashMap[TaskContext, TaskResources]

  /** Listeners run last first, so pipelines that register theirs after this call close before the resources. */
  def of(context: TaskContext): TaskResources = Option(byTask.get(context)).getOrElse {
    val resources = new TaskResources(context)
    byTask.put(context, resources)
    context.addTaskCompletionListener[Unit](_ => resources.close())
    resources
  }
}
