package org.apache.spark.sql.execution.stoker.runtime

import java.io.{Closeable, EOFException, IOException}
import java.nio.ByteBuffer
import java.nio.channels.FileChannel
import java.nio.file.{Files, Path => LocalPath}
import java.util.concurrent.{ExecutionException, Future}
import java.util.zip.CRC32

import scala.collection.mutable

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.{ChecksumException, FSDataInputStream, LocalFileSystem, Path}
import org.apache.spark.util.ThreadUtils
import org.stoker.jni.InputFile

abstract class OpenFile extends InputFile with AutoCloseable {
  var failure: Option[IOException] = None
  var bytesRead = 0L

  protected def read(offset: Long, target: ByteBuffer): Unit

  final override def tryRead(offset: Long, target: ByteBuffer): Boolean = {
    try {
      bytesRead += target.remaining
      read(offset, target)
    } catch {
      case cause: IOException => failure = Some(cause)
    }
    failure.isEmpty
  }
}

object OpenFile {
  def apply(path: Path, conf: Configuration): OpenFile = path.getFileSystem(conf) match {
    case local: LocalFileSystem => new LocalFile(local.pathToFile(path).toPath)
    case system =>
      new RemoteFile(system.getFileStatus(path).getLen) {
        override protected val stream: FSDataInputStream = system.open(path)
        override protected def readFully(offset: Long, bytes: Array[Byte], count: Int): Unit =
          stream.readFully(offset, bytes, 0, count)
      }
  }
}

/** It reads ahead on other threads, since each read may wait for the network. */
abstract class RemoteFile(length: Long) extends OpenFile {
  import RemoteFile._

  protected def stream: Closeable

  /** Called from several threads at once. */
  protected def readFully(offset: Long, bytes: Array[Byte], count: Int): Unit

  private val staging = new Array[Byte](256 * 1024)
  private val ahead = mutable.LinkedHashMap.empty[Long, Ahead]

  override def size(): Long = length

  override def close(): Unit = {
    ahead.values.foreach(_.bytes.cancel(false))
    stream.close()
  }

  override def prefetch(offset: Long, size: Long): Unit = if (size <= MaxBytesAhead && !ahead.contains(offset)) {
    // The oldest are the likeliest to have been skipped.
    while (ahead.values.map(_.size).sum + size > MaxBytesAhead)
      ahead.remove(ahead.head._1).foreach(_.bytes.cancel(false))
    ahead(offset) = Ahead(
      size,
      Readers.submit { () =>
        val bytes = new Array[Byte](size.toInt)
        readFully(offset, bytes, bytes.length)
        bytes
      })
  }

  override protected def read(offset: Long, target: ByteBuffer): Unit = {
    for (early <- ahead.remove(offset)) {
      try {
        target.put(early.bytes.get, 0, target.remaining.min(early.size.toInt))
      } catch {
        case failure: ExecutionException => throw failure.getCause
      }
    }
    while (target.hasRemaining) {
      val count = target.remaining.min(staging.length)
      readFully(offset + target.position(), staging, count)
      target.put(staging, 0, count)
    }
  }
}

private object RemoteFile {
  private val MaxBytesAhead = 8L * 1024 * 1024
  private val Readers = ThreadUtils.newDaemonCachedThreadPool("stoker-prefetch", 32)

  private final case class Ahead(size: Long, bytes: Future[Array[Byte]])
}

/** Reads straight into native memory. As Hadoop does, it verifies a file that has a `.crc` file beside it. */
private final class LocalFile(path: LocalPath) extends OpenFile {
  import LocalFile._

  private val data = FileChannel.open(path)
  private val length = data.size
  private val sumsPath = path.resolveSibling(s".${path.getFileName}.crc")
  private var sums: Option[FileChannel] = None

  private lazy val bytesPerSum: Option[Int] = if (Files.isReadable(sumsPath) && Files.size(sumsPath) >= HeaderBytes) {
    sums = Some(FileChannel.open(sumsPath))
    val header = readFully(sums.get, 0, ByteBuffer.allocate(HeaderBytes))
    if (header.getInt == Magic) Some(header.getInt).filter(_ > 0) else None
  } else {
    None
  }

  override def size(): Long = length

  // The kernel reads ahead.
  override def prefetch(offset: Long, size: Long): Unit = ()

  override def close(): Unit = {
    data.close()
    sums.foreach(_.close())
  }

  override protected def read(offset: Long, target: ByteBuffer): Unit = {
    readFully(data, offset, target)
    bytesPerSum.foreach(verify(offset, target, _))
  }

  private def verify(offset: Long, bytes: ByteBuffer, pieceBytes: Int): Unit = {
    val end = offset + bytes.limit()
    var start = offset / pieceBytes * pieceBytes
    val pieces = ((end - start + pieceBytes - 1) / pieceBytes).toInt
    val expected = readFully(sums.get, HeaderBytes + start / pieceBytes * 4, ByteBuffer.allocate(pieces * 4))
    val crc = new CRC32
    while (start < end) {
      val stop = (start + pieceBytes).min(length)
      crc.reset()
      if (start >= offset && stop <= end) {
        bytes.limit((stop - offset).toInt).position((start - offset).toInt)
        crc.update(bytes)
      } else {
        crc.update(readFully(data, start, ByteBuffer.allocate((stop - start).toInt)))
      }
      if (crc.getValue.toInt != expected.getInt) throw new ChecksumException(s"Checksum error: $path at $start", start)
      start += pieceBytes
    }
  }
}

private object LocalFile {
  val HeaderBytes = 8

  /** "crc" and a zero. */
  val Magic = 0x63726300

  def readFully(channel: FileChannel, offset: Long, target: ByteBuffer): ByteBuffer = {
    while (target.hasRemaining) {
      if (channel.read(target, offset + target.position()) < 0) throw new EOFException("the file ends too early")
    }
    target.flip()
    target
  }
}
