#include "server/reports.h"

#include <boost/property_tree/detail/xml_parser_utils.hpp>
#include <format>

namespace stoker {
namespace {

constexpr std::string_view kPageHead = R"(<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>Stoker gateway</title>
<style>
body { font: 14px system-ui, sans-serif; margin: 2em; color: #222; }
table { border-collapse: collapse; width: 100%; }
th, td { text-align: left; vertical-align: top; padding: 0.3em 1em 0.3em 0; border-bottom: 1px solid #ddd; }
td { white-space: nowrap; }
#Statements td:nth-last-child(-n+2) { white-space: pre-wrap; overflow-wrap: anywhere; font-family: monospace; }
</style>
<h1>Stoker gateway</h1>
)";

// They are reported from the start, so that a rate over them sees their first increase.
constexpr std::array<const char*, 14> kEvents = {
    "engine_ended",       "engine_failed",       "engine_started",   "login",
    "login_refused",      "session_closed",      "session_opened",   "session_refused",
    "statement_denied",   "statement_cancelled", "statement_failed", "statement_started",
    "statement_finished", "statement_timed_out"};

std::string StateOf(const Engine& engine) { return engine.state() == Engine::State::kStarting ? "starting" : "ready"; }

std::string Metric(std::string_view name, std::string_view type, std::string_view help,
                   const std::map<std::string, int64_t>& by_labels) {
  std::string text = std::format("# HELP stoker_{0} {1}\n# TYPE stoker_{0} {2}\n", name, help, type);
  for (const auto& [labels, value] : by_labels) text += std::format("stoker_{}{} {}\n", name, labels, value);
  return text;
}

std::string EngineLabels(std::string_view isolation, std::string_view state) {
  return std::format(R"({{isolation="{}",state="{}"}})", isolation, state);
}

std::string Row(std::string_view tag, const Names& cells) {
  std::string row = "<tr>";
  for (const std::string& cell : cells) {
    row += std::format("<{0}>{1}</{0}>", tag, boost::property_tree::xml_parser::encode_char_entities(cell));
  }
  return row + "</tr>\n";
}

std::string Table(std::string_view title, const Names& header, const std::vector<Names>& rows) {
  std::string table = std::format("<h2>{}</h2>\n", title);
  if (rows.empty()) return table + "<p>None.</p>\n";
  table += std::format("<table id=\"{}\">{}", title, Row("th", header));
  for (const Names& row : rows) table += Row("td", row);
  return table + "</table>\n";
}

std::string Age(Clock::time_point start) { return std::format("{:%T}", Seconds(SecondsSince(start))); }

}  // namespace

std::string Metrics(const Gateway& gateway) {
  std::map<std::string, int64_t> engines;
  for (const char* isolation : {"open", "session", "user"}) {
    for (const char* state : {"ready", "starting"}) engines[EngineLabels(isolation, state)] = 0;
  }
  int64_t statements = 0;
  for (const Pool::Member& member : gateway.pool.members()) {
    ++engines[EngineLabels(member.engine->key.isolation, StateOf(*member.engine))];
    statements += member.statements;
  }
  std::map<std::string, int64_t> events;
  auto counts = gateway.audit.counts();
  for (const char* event : kEvents) events[std::format(R"({{event="{}"}})", event)] = counts[event];
  return Metric("connections", "gauge", "Open connections of clients.", {{"", gateway.clients.connections()}}) +
         Metric("sessions", "gauge", "Open sessions.", {{"", std::ssize(gateway.sessions.all())}}) +
         Metric("statements", "gauge", "Running statements.", {{"", statements}}) +
         Metric("engines", "gauge", "Engines that have not ended.", engines) +
         Metric("draining", "gauge", "Whether new sessions are refused.", {{"", gateway.sessions.is_draining()}}) +
         Metric("events_total", "counter", "Events of the audit log.", events);
}

std::string StatusPage(const Gateway& gateway, const std::optional<std::string>& user) {
  constexpr size_t kShortId = 8;
  std::vector<Names> engines;
  for (const Pool::Member& member : gateway.pool.members()) {
    const Engine& engine = *member.engine;
    if (user && !engine.key.user.empty() && engine.key.user != user) continue;
    engines.push_back({engine.id, StateOf(engine), engine.key.isolation, engine.key.user, engine.key.queue,
                       engine.application(), std::to_string(member.sessions), std::to_string(member.statements),
                       Age(engine.started)});
  }
  std::vector<Names> sessions;
  for (const auto& session : gateway.sessions.all()) {
    if (user && session->user != user) continue;
    sessions.push_back({session->id().substr(0, kShortId), session->user, session->address, session->engine->id,
                        Age(session->opened), session->activities > 0 ? "" : Age(session->last_used)});
  }
  std::vector<Names> statements;
  for (const Statement& statement : gateway.sessions.statements()) {
    if (user && statement.user != user) continue;
    statements.push_back({statement.session.substr(0, kShortId), statement.user, statement.state,
                          std::format("{:.1f}", std::chrono::duration<double>(statement.duration).count()),
                          statement.sql, statement.error});
  }
  return std::string(kPageHead) + (gateway.sessions.is_draining() ? "<p>It is draining.</p>\n" : "") +
         Table("Engines",
               {"Engine", "State", "Isolation", "User", "Queue", "Application", "Sessions", "Statements", "Age"},
               engines) +
         Table("Sessions", {"Session", "User", "Address", "Engine", "Age", "Idle"}, sessions) +
         Table("Statements", {"Session", "User", "State", "Seconds", "SQL", "Error"}, statements);
}

}  // namespace stoker
