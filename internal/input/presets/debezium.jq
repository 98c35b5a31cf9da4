# Debezium change events for a table of edges: plain, with schema, or unwrapped.
#
# Name the columns with --field src=COLUMN --field dst=COLUMN, and likewise
# time, weight, text, object, graph and id. Each row is one record, known by its
# id column, else by its Kafka key, else by its two ends. So an update replaces
# the row's edge, and a delete needs only the primary key.

def src_columns: "src follower_id source_id from_id sender_id";
def dst_columns: "dst followee_id followed_id target_id to_id recipient_id";

def needs_full_row($column):
  error("the change lacks the row's \($column): run ALTER TABLE ... REPLICA IDENTITY FULL");

# Without its schema, a NUMERIC is base64 with no scale, and a DATE a bare count of days.
def needs_decimals: error("\(tojson) is a NUMERIC in base64: set decimal.handling.mode=string on the connector");
def numeric: if type == "object" and .scale then {schema: {name: "io.debezium.data.VariableScaleDecimal"}, payload: .} | connect_value end;
def vertex:
  if type == "string" and endswith("=") and length <= 12 and length % 4 == 0 and test("^[A-Za-z0-9+/]+==?$")
    and (@base64d | test("^[ -~]{5,}$") | not)
  then needs_decimals else numeric end;
def weight: field("weight") | if type == "string" and test("^[A-Za-z]") then needs_decimals else numeric end;
def date: if type == "number" and . < 100000 and $options.time_unit == null then . * 86400 end;

def src: field("src"; src_columns) | vertex;
def dst: field("dst"; dst_columns) | vertex;

def text:
  field("text")
  | if . != "__debezium_unavailable_value" then .
    elif $options.text then needs_full_row("text, which is long and unchanged")
    else null
    end;

def key_columns: $key | values | (fromjson? // .) | connect_value;
def kafka_key: key_columns | if type == "object" then [.[]] | if length == 1 then .[0] end end;
def row_key: field("id") // kafka_key // ([src, dst | values] | select(length == 2));
def row_id($table): "\($table):\(row_key // error("the row has no key: name its column with --field id=COLUMN"))";

# A deleted row has null or zero in each column outside its replica identity.
def is_blank: . == null or . == 0 or . == "";
def id_is_outside_key: (key_columns | objects | has_field("id") | not) // false;

# message.key.columns can key a topic by one end, which many rows share.
def key_is_one_end: (key_columns | objects | length == 1 and (src or dst)) // false;

# A row's changes come in order if its key holds them in one partition. No time
# could say as much: a snapshot is dated after the changes that are made during it.
def in_order: if $key then field("id") == null or (id_is_outside_key | not) else $timestamp == null end;

def removal($table; $committed):
  {op: "remove", id: row_id($table), graph: field("graph"), time: $committed, time_unit: "ms", in_order: in_order};

# Out of order the later time wins, so created_at must not compete with the time of a delete.
def dated($committed):
  in_order as $in_order
  | (field("time"; "") // if $committed == null and $in_order then field("time"; "created_at") else null end)
  | if . then {time: date, $in_order} else {time: $committed, time_unit: "ms", $in_order} end;

def deletion($table; $committed):
  if has_field("id") and (field("id") | is_blank) and (if $key then id_is_outside_key else src | is_blank | not end)
  then needs_full_row("id (--field id= goes by the Kafka key instead)")
  elif field("graph") == "" or has_field("graph") and ([field("graph"), src, dst | is_blank] | all) then needs_full_row("graph")
  else removal($table; $committed)
  end;

def addition($table; $committed):
  src as $src | dst as $dst
  | if $src and ($dst or field("object")) then
      {id: row_id($table), src: $src, dst: $dst, object: field("object"), weight: weight, text: text, graph: field("graph")} + dated($committed)
    elif has_field("src"; src_columns) and (has_field("dst"; dst_columns) or has_field("object")) then
      select(row_key) | removal($table; $committed)    # an end is NULL, and may not have been before
    else error("name the edge's ends with --field src=COLUMN --field dst=COLUMN; the row has \(keys | join(", "))")
    end;

# By default an unwrapped topic has nothing but a tombstone for a delete.
def on_tombstone: select($key and (key_is_one_end | not)) | (key_columns | objects) // {} | removal($topic; null);

def check_tombstones_will_match:
  if has("__deleted") or $key == null or key_is_one_end then .
  elif field("id") and id_is_outside_key then
    error("a tombstone would not name this row's id: pass --field id= to go by the Kafka key, or set delete.tombstone.handling.mode=rewrite")
  elif field("graph") and (key_columns | field("graph") | not) then
    error("a tombstone would not name this row's graph: set delete.tombstone.handling.mode=rewrite and REPLICA IDENTITY FULL")
  end;

connect_value
| if . == null then on_tombstone    # which has a schema too, once it is unwrapped
  elif .op and (.source | type) == "object" then
    ([.source | .db, .schema, .table | values] | join(".")) as $table
    | .source.ts_ms as $committed
    | if .op == "d" then .before | deletion($table; $committed)
      elif .op == "t" then error("the table was truncated, which names no rows to remove")
      else
        (select(.before and (.before | row_key) != (.after | row_key)) | .before | removal($table; $committed)),
        (.after | values | addition($table; $committed))
      end
  elif keys == ["ts_ms"] then empty    # a heartbeat
  elif .__deleted == "true" or .__deleted == true or .__op == "d" then deletion($topic; .__source_ts_ms)
  else check_tombstones_will_match | addition($topic; .__source_ts_ms)
  end
