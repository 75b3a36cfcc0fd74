package org.apache.spark.sql.execution.stoker.access

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.{FileSystem, Path}

private[stoker] object Locations {

  /** With its scheme and authority, and without `..`. It opens no file system. */
  def qualified(path: String, hadoop: Configuration): String =
    new Path(path).makeQualified(FileSystem.getDefaultUri(hadoop), new Path("/")).toString

  def contains(folder: String, path: String): Boolean = (path + "/").startsWith(folder.stripSuffix("/") + "/")
}
