# CloudEvents with JSON data, in structured or binary mode.
#
# Name the members of data with --field src=PATH --field dst=PATH, and likewise
# weight, text, object and graph. Repeat a name if event types differ. Events with
# neither end are skipped. Source and id identify an event, so a duplicate adds
# nothing. A type that ends in a word below removes the pair; with --field id=PATH
# it removes that record alone.

def is_removal:
  test("(delete|remove|revoke)d?([._-]v?[0-9]+)?$|unfollow|unfriend"; "i")
  # An undelete restores the edge. "RunDeleted" is none.
  and (test("un(delete|remove|revoke)|UN(DELETE|REMOVE|REVOKE)|(Un|(^|[^A-Za-z])(un|UN))[._-]?(?i:delete|remove|revoke)") | not);

def identity: if .id and .id != "" then "\(.source) \(.id)" else null end;

def binary($h): {id: $h.ce_id, source: $h.ce_source, type: $h.ce_type, time: $h.ce_time, data: .};

if $headers.ce_type then binary($headers)
elif .specversion then .
elif .headers.ce_type then .headers as $h | .value | binary($h)    # a Kafka record dumped to a file
else error("not a CloudEvent: it has neither specversion nor a ce_type header")
end
| . as $event
| if .data_base64 then .data_base64 | @base64d | fromjson else .data end
| { src: field("src"; "src from follower sender source"),
    dst: field("dst"; "dst to followee recipient target"),
    id: field("id"; ""),
    graph: field("graph"),
    time: (field("time"; "") // $event.time) } as $edge
| if $event.type | is_removal then $edge | select(.dst or .id) + {op: "remove"}
  elif $edge.src or $edge.dst then
    $edge + {id: ($edge.id // ($event | identity)), weight: field("weight"), text: field("text"), object: field("object")}
  else empty
  end
