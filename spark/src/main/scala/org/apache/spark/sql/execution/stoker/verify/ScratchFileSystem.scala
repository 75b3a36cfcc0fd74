package org.apache.spark.sql.execution.stoker.verify

import java.io.{File, FileNotFoundException, IOException}
import java.net.URI

import scala.collection.JavaConverters._
import scala.collection.concurrent.TrieMap

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs._
import org.apache.hadoop.fs.permission.FsPermission
import org.apache.hadoop.util.Progressable

/**
 * Stands in for a real file system, which it only reads. What is written goes to a scratch folder, and lies over the
 * real files of the same path. The driver alone knows what was deleted, so it alone may list the inputs.
 */
final class ScratchFileSystem extends FileSystem {
  import ScratchFileSystem._

  private var real: FileSystem = _
  private var scratch: FileSystem = _
  private var root: Path = _

  override def initialize(uri: URI, conf: Configuration): Unit = {
    super.initialize(uri, conf)
    setConf(conf)
    root = new Path(conf.get(RootKey))
    real = realFileSystem(uri, conf)
    scratch = realFileSystem(root.toUri, conf)
  }

  override def getUri: URI = real.getUri
  override def getScheme: String = real.getUri.getScheme
  override def makeQualified(path: Path): Path = real.makeQualified(path)
  override def getWorkingDirectory: Path = real.getWorkingDirectory
  override def setWorkingDirectory(folder: Path): Unit = real.setWorkingDirectory(folder)
  override def getHomeDirectory: Path = real.getHomeDirectory
  override def getDefaultBlockSize(path: Path): Long = scratch.getDefaultBlockSize(root)
  override def getDefaultReplication(path: Path): Short = scratch.getDefaultReplication(root)

  def physical(path: Path): Path = if (isWritten(path)) inScratch(path) else makeQualified(path)

  override def getFileStatus(path: Path): FileStatus =
    ifFound(scratch.getFileStatus(inScratch(path))).map(renamed(_, makeQualified(path))).getOrElse {
      if (isDeleted(path)) throw new FileNotFoundException(s"File $path does not exist")
      real.getFileStatus(path)
    }

  override def listStatus(path: Path): Array[FileStatus] = {
    val status = getFileStatus(path)
    if (status.isFile) return Array(status)
    val written = ifFound(scratch.listStatus(inScratch(path))).toSeq.flatten.map { child =>
      renamed(child, new Path(status.getPath, new Path(null, null, "./" + child.getPath.getName)))
    }
    val names = written.map(_.getPath.getName).toSet
    val listed = if (isDeleted(path)) None else ifFound(real.listStatus(path).toSeq)
    val pinned = listed.toSeq.flatMap(all => Rehearsal.onDriver.fold(all)(_.snapshot.pin(status.getPath, all)))
    (written ++ pinned.filterNot(child => names(child.getPath.getName) || isDeleted(child.getPath))).toArray
  }

  override def getFileBlockLocations(file: FileStatus, start: Long, length: Long): Array[BlockLocation] =
    if (isWritten(file.getPath)) scratch.getFileBlockLocations(inScratch(file.getPath), start, length)
    else real.getFileBlockLocations(file, start, length)

  override def open(path: Path, bufferSize: Int): FSDataInputStream =
    if (isWritten(path) || isDeleted(path)) scratch.open(inScratch(path), bufferSize) else real.open(path, bufferSize)

  override def create(
      path: Path,
      permission: FsPermission,
      overwrite: Boolean,
      bufferSize: Int,
      replication: Short,
      blockSize: Long,
      progress: Progressable): FSDataOutputStream =
    scratch.create(inScratch(path), permission, overwrite, bufferSize, replication, blockSize, progress)

  override def append(path: Path, bufferSize: Int, progress: Progressable): FSDataOutputStream =
    if (isWritten(path)) scratch.append(inScratch(path), bufferSize, progress) else refuse(s"appends to $path")

  override def mkdirs(path: Path, permission: FsPermission): Boolean = isReal(path) || scratch.mkdirs(inScratch(path))

  override def delete(path: Path, recursive: Boolean): Boolean = {
    val wasReal = isReal(path)
    if (wasReal) deleted(makeQualified(path)) = ()
    scratch.delete(inScratch(path), recursive) || wasReal
  }

  override def rename(from: Path, to: Path): Boolean = {
    if (isReal(from)) refuse(s"moves $from, which it did not write")
    val target = inScratch(if (ifFound(getFileStatus(to)).exists(_.isDirectory)) new Path(to, from.getName) else to)
    isWritten(from) && scratch.mkdirs(target.getParent) && scratch.rename(inScratch(from), target)
  }

  private def inScratch(path: Path) = placeIn(root, makeQualified(path))
  private def isWritten(path: Path) = scratch.exists(inScratch(path))
  private def isReal(path: Path) = !isDeleted(path) && real.exists(path)

  private def isDeleted(path: Path) =
    Iterator.iterate(makeQualified(path))(_.getParent).takeWhile(_ != null).exists(deleted.contains)

  private def refuse(action: String): Nothing =
    Rehearsal.onDriver.fold(throw new IOException(s"A job under verification $action"))(_.refuse(s"it $action"))
}

/** Hadoop casts the local file system to this class. */
final class LocalScratchFileSystem extends LocalFileSystem(new ScratchFileSystem) {
  override def pathToFile(path: Path): File =
    new File(getRawFileSystem.asInstanceOf[ScratchFileSystem].physical(path).toUri.getPath)
}

object ScratchFileSystem {
  private val RootKey = "stoker.scratch.root"
  private val RealPrefix = "stoker.scratch.real."
  private val Implementation = """fs\.([a-z0-9]+)\.impl""".r

  // These register themselves, and need no setting.
  private val BuiltInSchemes = Set("file", "hdfs", "viewfs", "webhdfs", "swebhdfs")

  private val deleted = TrieMap.empty[Path, Unit]
  private val realFileSystems = TrieMap.empty[(String, String), FileSystem]

  def install(conf: Configuration, root: Path): Unit = {
    conf.set(RootKey, root.toString)
    val named = conf.iterator.asScala.map(_.getKey).collect { case Implementation(scheme) => scheme }
    for (scheme <- BuiltInSchemes ++ named) {
      conf.set(RealPrefix + scheme, Option(conf.get(s"fs.$scheme.impl")).getOrElse(""))
      conf.set(s"fs.$scheme.impl", standIn(scheme))
      conf.setBoolean(s"fs.$scheme.impl.disable.cache", true)
    }
  }

  /** For what is no part of the job, such as the client of the metastore. */
  def withRealFiles[T](conf: Configuration)(body: => T): T = {
    val root = new Path(conf.get(RootKey))
    uninstall(conf)
    try body
    finally install(conf, root)
  }

  /** A scheme for which the job has since named a file system of its own. */
  def replacedScheme(conf: Configuration): Option[String] =
    replacedClasses(conf).keys.find(scheme => conf.get(s"fs.$scheme.impl") != standIn(scheme))

  def standsInFor(path: Path, conf: Configuration): Boolean =
    replacedClasses(conf).contains(path.getFileSystem(conf).getUri.getScheme)

  /** Where the files are that were written to a qualified path. */
  def placeIn(root: Path, path: Path): Path = {
    val (top, uri) = (root.toUri, path.toUri)
    val host = (uri.getScheme +: Option(uri.getAuthority).toSeq).mkString("-").replace(':', '-')
    new Path(top.getScheme, top.getAuthority, s"${top.getPath}/$host${uri.getPath}")
  }

  def realFileSystem(uri: URI, conf: Configuration): FileSystem = realFileSystems.getOrElseUpdate(
    (uri.getScheme, uri.getAuthority), {
      val realConf = new Configuration(conf)
      uninstall(realConf)
      // Checksums are the business of LocalScratchFileSystem.
      realConf.set("fs.file.impl", classOf[RawLocalFileSystem].getName)
      FileSystem.newInstance(uri, realConf)
    }
  )

  private def standIn(scheme: String) =
    (if (scheme == "file") classOf[LocalScratchFileSystem] else classOf[ScratchFileSystem]).getName

  private def replacedClasses(conf: Configuration) = conf.getPropsWithPrefix(RealPrefix).asScala

  private def uninstall(conf: Configuration): Unit = for ((scheme, real) <- replacedClasses(conf)) {
    if (real.isEmpty) conf.unset(s"fs.$scheme.impl") else conf.set(s"fs.$scheme.impl", real)
  }

  private def ifFound[T](body: => T): Option[T] =
    try Some(body)
    catch { case _: FileNotFoundException => None }

  private def renamed(file: FileStatus, path: Path) =
    new FileStatus(
      file.getLen,
      file.isDirectory,
      file.getReplication,
      file.getBlockSize,
      file.getModificationTime,
      path)
}
