package org.apache.spark.sql.execution.stoker.lake

import org.apache.commons.lang3.reflect.{FieldUtils, MethodUtils}
import org.stoker.Linkage

/** Whether the job's Iceberg is one that Stoker can work with. Only the package `iceberg` refers to its classes. */
object Iceberg {
  val Name = "iceberg"
  val Sources = "org.apache.iceberg.spark.source."

  def owns(part: AnyRef): Boolean = part != null && part.getClass.getName.startsWith(Sources)

  private lazy val scanFault = Linkage.obstacleOf("iceberg/scan")
  private lazy val writeFault = Linkage.obstacleOf("iceberg/write")

  def obstacleToReading(part: AnyRef): Option[String] = outOfSight(part).orElse(scanFault.map(differs))
  def obstacleToWriting(part: AnyRef): Option[String] = obstacleToReading(part).orElse(writeFault.map(differs))

  def differs(fault: String): String = s"this release of Iceberg differs too much from Stoker's: $fault"

  private def outOfSight(part: AnyRef) = {
    val isVisible =
      try Class.forName(part.getClass.getName, false, getClass.getClassLoader) == part.getClass
      catch { case _: ClassNotFoundException => false }
    Some("Stoker's jar cannot see Iceberg's. Put both in spark.jars, or both on the class path").filter(_ => !isVisible)
  }
}

/** The members that Iceberg's classes for Spark keep to themselves. Its releases name some differently. */
object Hidden {
  def optional[T](owner: AnyRef, names: String*): Option[T] =
    names.flatMap(name => Option(FieldUtils.getField(owner.getClass, name, true))).headOption.map { field =>
      field.get(owner).asInstanceOf[T]
    }

  def field[T](owner: AnyRef, names: String*): T =
    optional[T](owner, names: _*).getOrElse(throw new NoSuchFieldException(s"${owner.getClass.getName}.${names.head}"))

  def set(owner: AnyRef, name: String, value: AnyRef): Unit = FieldUtils.writeField(owner, name, value, true)

  def call[T](owner: AnyRef, name: String): T = MethodUtils.invokeMethod(owner, true, name).asInstanceOf[T]

  /** For a check that looks at hidden members. */
  def unlessMissing(obstacle: => Option[String]): Option[String] =
    try obstacle
    catch { case missing: NoSuchFieldException => Some(Iceberg.differs(s"it lacks ${missing.getMessage}")) }
}
