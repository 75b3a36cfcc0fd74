package org.apache.spark.sql.execution.stoker.gateway

import java.net.{InetAddress, ServerSocket}
import java.nio.channels.FileChannel
import java.nio.file.Paths
import java.nio.file.StandardOpenOption.{CREATE, WRITE}

import org.apache.hadoop.hive.conf.HiveConf
import org.apache.hadoop.hive.metastore.api.ThriftHiveMetastore
import org.apache.hadoop.hive.metastore.{HiveMetaStore, IHMSHandler, RetryingHMSHandler}
import org.apache.thrift.server.TThreadPoolServer
import org.apache.thrift.transport.TServerSocket

/**
 * Hive's metastore on loopback, for a gateway that has been given none: only one process can open a Derby database.
 * Hive's own main class would listen on every address.
 */
object CatalogServer {
  private val Backlog = 128

  /** Takes the port, a file to lock, and Hive's settings as KEY=VALUE. */
  def main(arguments: Array[String]): Unit = {
    val lockFile = FileChannel.open(Paths.get(arguments(1)), CREATE, WRITE)
    // That of a second gateway waits here, and takes over when the first ends.
    val lock = lockFile.lock()
    try serve(arguments(0).toInt, arguments.drop(2).map(_.split("=", 2)))
    finally lock.release()
  }

  private def serve(port: Int, settings: Array[Array[String]]): Unit = {
    System.setProperty("derby.stream.error.field", "java.lang.System.err")
    val socket = new TServerSocket(new ServerSocket(port, Backlog, InetAddress.getByName("127.0.0.1")))
    val conf = new HiveConf
    settings.foreach(pair => conf.set(pair(0), pair(1)))
    val handler = RetryingHMSHandler.getProxy(conf, new HiveMetaStore.HMSHandler("stoker", conf, false), false)
    val options = new TThreadPoolServer.Args(socket).processor(new ThriftHiveMetastore.Processor[IHMSHandler](handler))
    new TThreadPoolServer(options).serve()
  }
}
