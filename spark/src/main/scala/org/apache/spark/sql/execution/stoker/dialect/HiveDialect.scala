package org.apache.spark.sql.execution.stoker.dialect

import java.lang.reflect.Proxy
import java.util.Locale

import scala.collection.JavaConverters._

import org.apache.commons.lang3.ClassUtils
import org.apache.spark.sql.catalyst.parser.ParserInterface
import org.apache.spark.sql.execution.stoker.Settings
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.{SparkSession, SparkSessionExtensions}

object HiveDialect {
  val Spark = "spark"
  val Mixed = "mixed"
  val Hive = "hive"

  // As an entry of Spark's, SET checks its value and a view keeps it.
  private val entry = SQLConf
    .buildConf(Settings.Dialect)
    .doc("spark, mixed or hive")
    .stringConf
    .transform(_.trim.toLowerCase(Locale.ROOT))
    .checkValues(Set(Spark, Mixed, Hive))
    .createOptional

  def inject(extensions: SparkSessionExtensions): Unit = {
    extensions.injectParser { (session, parser) =>
      val chain = new ParserChain(session, parser)
      // Iceberg asks the session's parser for an interface of its own.
      val kinds = ClassUtils.getAllInterfaces(parser.getClass).asScala.filter(classOf[ParserInterface].isAssignableFrom)
      Proxy
        .newProxyInstance(parser.getClass.getClassLoader, kinds.toArray, chain)
        .asInstanceOf[ParserInterface]
    }
    extensions.injectResolutionRule(_ => HiveFunctions.Resolve)
    extensions.injectPostHocResolutionRule(_ => HiveSemantics)
  }

  /** That of the view which is being read, or else the session's. */
  private[dialect] def chosen: Option[String] = SQLConf.get.getConf(entry)

  private[dialect] def of(session: SparkSession): String = session.sessionState.conf.getConf(entry).getOrElse(Spark)
}
