# Debezium change events for a table of edges: plain, with schema, or unwrapped.
#
# Name the columns with --field src=COLUMN --field dst=COLUMN, and likewise
# time, weight, text, graph and id. Each row is one record, known by its id
# column, else by its Kafka key, else by its two ends. So an update replaces the
# row's edge, and a delete needs only the primary key.
# Unwrapped topics need delete.tombstone.handling.mode=rewrite to carry deletes.

def src_columns: "src follower_id source_id from_id sender_id";
def dst_columns: "dst followee_id followed_id target_id to_id recipient_id";
def src: field("src"; src_columns);
def dst: field("dst"; dst_columns);

def without_schema: if type == "object" and has("schema") and has("payload") then .payload end;

def kafka_key:
  $key | values | (fromjson? // .) | without_schema
  | if type == "object" then [.[]] | if length == 1 then .[0] end end;

def row_key: field("id") // kafka_key // ([src, dst | values] | select(length == 2));

def row_id($table): "\($table):\(row_key // error("the row has no key: name its column with --field id=COLUMN"))";

def removal($table; $committed):
  {op: "remove", id: row_id($table), graph: field("graph"), time: $committed, time_unit: "ms"};

def addition($table; $committed):
  if src and dst then
    {id: row_id($table), src: src, dst: dst, weight: field("weight"), text: field("text"), graph: field("graph")}
    + if field("time"; "") then {time: field("time")}
      elif $committed then {time: $committed, time_unit: "ms"}
      else {time: field("time"; "created_at")}
      end
  elif has_field("src"; src_columns) and has_field("dst"; dst_columns) then
    select(row_key) | removal($table; $committed)    # an end is NULL, and may not have been before
  else error("name the edge's ends with --field src=COLUMN --field dst=COLUMN; the row has \(keys | join(", "))")
  end;

without_schema
| if . == null then empty
  elif .op and (.source | type) == "object" then
    ([.source | .db, .schema, .table | values] | join(".")) as $table
    | .source.ts_ms as $committed
    | if .op == "d" then .before | removal($table; $committed)
      elif .op == "t" then error("the table was truncated, which names no rows to remove")
      else
        (select(.before and (.before | row_key) != (.after | row_key)) | .before | removal($table; $committed)),
        (.after | values | addition($table; $committed))
      end
  elif keys == ["ts_ms"] then empty    # a heartbeat
  elif .__deleted == "true" or .__deleted == true or .__op == "d" then removal($topic; .__source_ts_ms)
  else addition($topic; .__source_ts_ms)
  end
