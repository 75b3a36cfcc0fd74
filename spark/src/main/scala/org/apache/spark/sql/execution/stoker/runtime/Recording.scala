package org.apache.spark.sql.execution.stoker.runtime

import java.io.IOException
import java.nio.charset.StandardCharsets.UTF_8
import java.nio.file.{Files, Paths}

import org.apache.spark.TaskContext
import org.apache.spark.sql.execution.stoker.Settings
import org.slf4j.LoggerFactory

/** The file in which the engine saves a pipeline's plan and input. It stays if the engine fails, or crashes. */
private final class Recording(folder: String, context: TaskContext) {
  private val file =
    try {
      val name = s"stage-${context.stageId()}-task-${context.taskAttemptId()}-"
      Files.createTempFile(Files.createDirectories(Paths.get(folder)), name, ".replay").toAbsolutePath
    } catch {
      case cause: IOException => throw new IOException(s"${Settings.ReplayFolder} cannot be written to: $cause", cause)
    }
  private var isKept = false

  def path: Array[Byte] = file.toString.getBytes(UTF_8)

  def keep(): Unit = {
    isKept = true
    LoggerFactory.getLogger(getClass).error(s"The engine failed. To run its task again: stoker replay $file")
  }

  def close(): Unit = if (!isKept) Files.deleteIfExists(file)
}
