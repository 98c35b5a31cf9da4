# Debezium change events for a table of edges: plain, with schema, or unwrapped.
#
# Name the columns with --field src=COLUMN --field dst=COLUMN, and likewise
# time, weight, text, graph and id. Each row is one record, known by its primary
# key, so an update replaces its edge and a delete needs no other column.
# Unwrapped topics need delete.tombstone.handling.mode=rewrite to carry deletes.

def without_schema: if type == "object" and has("schema") and has("payload") then .payload end;

def kafka_key:
  $key | values | (fromjson? // .) | without_schema
  | if type == "object" then [.[]] | if length == 1 then .[0] end end;

def src: field("src"; "src follower_id source_id from_id sender_id");
def dst: field("dst"; "dst followee_id followed_id target_id to_id recipient_id");

def row_id($table):
  "\($table):\(field("id"; "") // kafka_key // .id // ([src, dst | values] | select(length == 2))
    // error("the row has no key: name its column with --field id=COLUMN"))";

def removal($table; $committed):
  {op: "remove", id: row_id($table), graph: field("graph"), time: $committed, time_unit: "ms"};

def addition($table; $committed):
  if src == null then
    error("no src among \(keys | join(", ")): name its ends with --field src=COLUMN --field dst=COLUMN")
  end
  | {id: row_id($table), src: src, dst: dst, weight: field("weight"), text: field("text"), graph: field("graph")}
  + if field("time"; "") then {time: field("time")}
    elif $committed then {time: $committed, time_unit: "ms"}
    else {time: field("time"; "created_at")}
    end;

without_schema
| if . == null then empty
  elif .op and (.source | type) == "object" then
    ([.source | .db, .schema, .table | values] | join(".")) as $table
    | .source.ts_ms as $committed
    | if .op == "d" then .before | removal($table; $committed)
      elif .op == "t" then error("the table was truncated, which names no rows to remove")
      else .after | values | addition($table; $committed)
      end
  elif keys == ["ts_ms"] then empty    # a heartbeat
  elif .__deleted == "true" or .__deleted == true or .__op == "d" then removal($topic; .__source_ts_ms)
  else addition($topic; .__source_ts_ms)
  end
