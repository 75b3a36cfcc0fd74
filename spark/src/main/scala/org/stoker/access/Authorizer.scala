package org.stoker.access

import java.util.{List => JavaList}

/**
 * Decides what the gateway's users may do. `spark.stoker.authorizer` names a class with a constructor that takes
 * nothing, which then replaces the rules file. Many threads ask it at once.
 */
trait Authorizer {
  def allows(user: String, groups: JavaList[String], privilege: Privilege, resource: Resource): Boolean
}

sealed abstract class Privilege(val name: String)

object Privilege {

  /** To know that something exists, which any other privilege on it, or on a part of it, implies. */
  case object See extends Privilege("see")
  case object Select extends Privilege("select")

  /** To add, change and delete rows, files and partitions. */
  case object Insert extends Privilege("insert")

  /** To create, alter and drop. */
  case object Define extends Privilege("define")

  /** To run code in the engine, which can then read all that the engine can. */
  case object Code extends Privilege("code")
}

sealed trait Resource

object Resource {

  /** A database, a table or view in it, or a column of that. The names are in lower case. */
  final case class Named(catalog: String, database: String, table: Option[String], column: Option[String])
      extends Resource

  /** A file, or a folder with all that is in it, with its scheme and authority. */
  final case class Location(path: String) extends Resource

  /** What `Code` is asked for. */
  case object Engine extends Resource
}
