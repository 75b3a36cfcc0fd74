package org.apache.spark.sql.execution.stoker.gateway

import java.lang.ref.WeakReference
import java.lang.reflect.{InvocationHandler, Method, Proxy}
import java.nio.charset.StandardCharsets.UTF_8
import java.util.{Collections, WeakHashMap}

import scala.collection.JavaConverters._
import scala.collection.concurrent.TrieMap
import scala.collection.mutable
import scala.reflect.ClassTag

import org.apache.commons.codec.binary.Hex
import org.apache.commons.codec.digest.DigestUtils
import org.apache.commons.lang3.reflect.FieldUtils
import org.apache.hadoop.conf.Configuration
import org.apache.spark.SparkContext
import org.apache.spark.broadcast.{Broadcast, BroadcastFactory}
import org.apache.spark.scheduler.stoker.RunningStages
import org.apache.spark.scheduler.{SparkListener, SparkListenerStageCompleted, StageInfo}
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.plans.logical.{Command, LogicalPlan}
import org.apache.spark.sql.execution.columnar.InMemoryRelation
import org.apache.spark.sql.execution.joins.HashedRelation
import org.apache.spark.sql.execution.stoker.Delegation
import org.apache.spark.util.SerializableConfiguration

/**
 * Spark frees a broadcast only after a garbage collection has found it unreachable. Here equal Hadoop configurations
 * share one. A small table is merged into its stage's code, and small code into the tasks. Larger code is freed with
 * its stage, and a larger table with its statement. Other broadcasts are left to Spark.
 */
private final class Broadcasts(context: SparkContext) extends SparkListener {
  private val MergedTableBytes = 32 << 10
  // For all of a stage's tasks together. Spark warns of a single task that is larger.
  private val MergedCodeBytes = 900 << 10

  private val configurations = TrieMap.empty[String, WeakReference[Broadcast[_]]]
  private val stageCode = Collections.synchronizedMap(new WeakHashMap[StageInfo, Option[Broadcast[_]]])
  private val accounts = TrieMap.empty[String, Account]

  context.addSparkListener(this)
  interceptFactory()

  /** The tables that a statement has broadcast. */
  final class Account private[Broadcasts] (id: String) {
    private val tables = mutable.ArrayBuffer.empty[Broadcast[_]]
    private var isSettled = false

    /** Something that is cached needs its broadcasts again whenever a partition is lost, so those stay. */
    def watching[T](session: SparkSession, plan: LogicalPlan)(body: => T): T = {
      val firstRdd = context.newRddId()
      val readsCache = mayReadCache(session, plan)
      accounts(id) = this
      try body
      finally {
        accounts.remove(id)
        val hasCached = context.persistentRdds.exists { case (rdd, cached) =>
          rdd > firstRdd && cached.name != Spool.Name
        }
        synchronized(if (readsCache || hasCached || mayReadCache(session, plan)) tables.clear() else isSettled = true)
      }
    }

    def close(): Unit = synchronized {
      if (isSettled) tables.foreach(_.destroy(blocking = false))
      tables.clear()
    }

    private[Broadcasts] def add(table: Broadcast[_]): Unit = synchronized(tables += table)
  }

  def openAccount(operation: String): Account = new Account(operation)

  /** Tasks of a failed attempt may still be running. */
  override def onStageCompleted(event: SparkListenerStageCompleted): Unit =
    if (event.stageInfo.failureReason.isEmpty) {
      Option(stageCode.replace(event.stageInfo, None)).flatten.foreach(_.destroy(blocking = false))
    }

  private def mayReadCache(session: SparkSession, plan: LogicalPlan): Boolean = {
    def cached =
      session.sessionState.executePlan(plan).withCachedData.collectWithSubqueries { case _: InMemoryRelation => () }
    !session.sharedState.cacheManager.isEmpty && (plan.exists(_.isInstanceOf[Command]) || cached.nonEmpty)
  }

  private def broadcast(value: Any, id: Long, create: => Broadcast[_]): Broadcast[_] = value match {
    case wrapper: SerializableConfiguration => shared(digestOf(wrapper.value), create)
    case code: Array[Byte] if Thread.currentThread.getName == "dag-scheduler-event-loop" =>
      forNewStage(code, id, create)
    case blocks: Array[Array[Byte]] if blocks.map(_.length.toLong).sum <= MergedTableBytes => new Merged(id, blocks)
    case _: Array[Array[Byte]] | _: HashedRelation | _: Array[InternalRow] => forStatement(create)
    case _ => create
  }

  private def shared(digest: String, create: => Broadcast[_]): Broadcast[_] =
    configurations.get(digest).flatMap(known => Option[Broadcast[_]](known.get)).filter(_.isValid).getOrElse {
      val created = create
      configurations --= configurations.collect { case (key, known) if known.get == null => key }
      configurations(digest) = new WeakReference(created)
      created
    }

  /** The scheduler counts a stage as running just before it broadcasts the stage's code. */
  private def forNewStage(code: Array[Byte], id: Long, create: => Broadcast[_]): Broadcast[_] = {
    val unseen = RunningStages.of(context).filterNot(stageCode.containsKey)
    unseen.foreach(stageCode.put(_, None))
    unseen match {
      case List(stage) if stage.numTasks.toLong * code.length <= MergedCodeBytes => new Merged(id, code)
      case List(stage) =>
        val created = create
        stageCode.put(stage, Some(created))
        created
      case _ => create
    }
  }

  private def forStatement(table: Broadcast[_]): Broadcast[_] = {
    Option(context.getLocalProperty(Jobs.Operation)).flatMap(accounts.get).foreach(_.add(table))
    table
  }

  private def digestOf(conf: Configuration): String = {
    val digest = DigestUtils.getSha256Digest
    for (entry <- conf.iterator.asScala; text <- Seq(entry.getKey, entry.getValue)) {
      digest.update((text.length + ":" + text).getBytes(UTF_8))
    }
    Hex.encodeHexString(digest.digest())
  }

  /** Spark has no setting for the factory, whose methods differ between its versions. */
  private def interceptFactory(): Unit = {
    val manager = context.env.broadcastManager
    val field = FieldUtils.getDeclaredField(manager.getClass, "broadcastFactory", true)
    val factory = field.get(manager)
    val handler = new InvocationHandler {
      override def invoke(proxy: AnyRef, method: Method, arguments: Array[AnyRef]): AnyRef = {
        def original = Delegation.call(factory, method, arguments)
        if (method.getName != "newBroadcast") original
        else broadcast(arguments(0), Long.unbox(arguments(2)), original.asInstanceOf[Broadcast[_]])
      }
    }
    field.set(manager, Proxy.newProxyInstance(getClass.getClassLoader, Array(classOf[BroadcastFactory]), handler))
  }
}

/** Travels inside whatever refers to it, so the driver keeps nothing for it. */
private final class Merged[T: ClassTag](id: Long, content: T) extends Broadcast[T](id) {
  override protected def getValue(): T = content
  override protected def doUnpersist(blocking: Boolean): Unit = ()
  override protected def doDestroy(blocking: Boolean): Unit = ()
}
