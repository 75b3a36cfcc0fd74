package org.apache.spark.sql.execution.stoker.access

import java.util.regex.Pattern
import java.util.{List => JavaList, Locale}

import scala.collection.JavaConverters._

import com.fasterxml.jackson.databind.JsonNode
import org.apache.hadoop.conf.Configuration
import org.stoker.access.Privilege.{Code, See}
import org.stoker.access.Resource.{Engine, Location, Named}
import org.stoker.access.{Authorizer, Privilege, Resource}

/** The rules file, as python/stoker/gateway/rules.py has checked it. What no rule allows is denied. */
final class FileRules(json: JsonNode, hadoop: Configuration) extends Authorizer {
  private val allowing = json.get("allow").asScala.map(new Rule(_)).toList
  private val denying = json.get("deny").asScala.map(new Rule(_)).toList

  override def allows(user: String, groups: JavaList[String], privilege: Privilege, resource: Resource): Boolean = {
    val isGlance = privilege == See
    val sufficient = if (isGlance) Seq(Privilege.Select, Privilege.Insert, Privilege.Define) else Seq(privilege)
    sufficient.exists { needed =>
      // A directory may spell a name in another case than the file does, and a denial must hold all the same.
      val grants = allowing.filter(_.concerns(user, groups, needed, _ == _))
      val denials = denying.filter(_.concerns(user, groups, needed, _.equalsIgnoreCase(_)))
      grants.exists(_.grants(user, resource, isGlance)) && !denials.exists(_.forbids(user, resource))
    }
  }

  private final class Rule(json: JsonNode) {
    private val Seq(users, groups, privileges, databases, tables, columns, paths) =
      Seq("users", "groups", "privileges", "databases", "tables", "columns", "paths").map(
        json.get(_).asScala.map(_.asText).toList)

    def concerns(
        user: String,
        ownGroups: JavaList[String],
        privilege: Privilege,
        isSame: (String, String) => Boolean): Boolean = {
      val isNamed = users.exists(name => name == "*" || isSame(name, user))
      val isMember = groups.exists(name => ownGroups.asScala.exists(isSame(name, _)))
      privileges.contains(privilege.name) && (isNamed || isMember)
    }

    def grants(user: String, resource: Resource, isGlance: Boolean): Boolean = resource match {
      case Engine => true
      case Location(path) => folders(user).exists(Locations.contains(_, path))
      case named: Named if named.table.isEmpty =>
        def hasSomeTable = tables.map(_.split('.').init).exists(matches(user, _, Seq(named.catalog, named.database)))
        hasDatabase(user, named) || isGlance && hasSomeTable
      case named: Named => hasTable(user, named) && (columns.isEmpty || named.column.forall(hasColumn))
    }

    def forbids(user: String, resource: Resource): Boolean = resource match {
      case Engine => true
      // Reading a folder may read all that is in it.
      case Location(path) =>
        folders(user).exists(folder => Locations.contains(folder, path) || Locations.contains(path, folder))
      case named: Named => hasTable(user, named) && (columns.isEmpty || named.column.exists(hasColumn))
    }

    private def hasDatabase(user: String, named: Named) =
      databases.exists(pattern => matches(user, pattern.split('.'), Seq(named.catalog, named.database)))

    private def hasTable(user: String, named: Named) = hasDatabase(user, named) ||
      named.table.exists(table =>
        tables.exists(pattern => matches(user, pattern.split('.'), Seq(named.catalog, named.database, table))))

    private def hasColumn(column: String) = columns.exists(matchesPart("", _, column))

    private def folders(user: String) = paths.map(path => Locations.qualified(path.replace("{user}", user), hadoop))
  }

  /** A pattern without a catalog is for Spark's own. */
  private def matches(user: String, pattern: Array[String], names: Seq[String]): Boolean =
    (Guard.SessionCatalog +: pattern).takeRight(names.size).zip(names).forall { case (part, name) =>
      matchesPart(user, part, name)
    }

  private def matchesPart(user: String, pattern: String, name: String): Boolean =
    name.matches(
      pattern
        .split("\\*", -1)
        .map(part => Pattern.quote(part.replace("{user}", user).toLowerCase(Locale.ROOT)))
        .mkString("(?s)", ".*", ""))
}

/** For an open engine without rules, where one user's code could reach the sessions of the others. */
object NoCode extends Authorizer {
  override def allows(user: String, groups: JavaList[String], privilege: Privilege, resource: Resource): Boolean =
    privilege != Code
}
