# Bluesky Jetstream, in either wire format.
#
# Follows, likes, reposts, replies, quotes and mentions are edges between DIDs.
# A delete names only the record, so each edge has its record's path as its id.
# The object is what is liked, reposted or followed. That of a post is its link,
# else the post that it quotes or answers, else its first image.
# Times are Jetstream's own: createdAt is whatever the client chose to write.

def author: strings / "/" | .[2] | strings;    # of at://DID/COLLECTION/KEY

def post_targets:
  [ (.reply.parent.uri | author),
    (.embed.record | .uri // .record.uri | author),
    (.facets[]?.features[]? | select(."$type" == "app.bsky.richtext.facet#mention") | .did)
  ] | unique;

def post_object:
  (.embed | .media // . | .external.uri)? // first(.facets[]?.features[]?.uri | values)
  // (.embed.record | .uri // .record.uri) // .reply.parent.uri
  // (.embed | .media // . | .images[0].image.ref."$link")?;

def edges($collection):
  if $collection == "app.bsky.graph.follow" then {dst: .subject, object: .subject}
  elif $collection == "app.bsky.feed.post" then {dst: post_targets, object: (post_object // null), text}
  else {dst: [.subject.uri | author], object: .subject.uri}
  end;

(.payload // .)
| .did as $did
| (.time_us // .time) as $time
| if .account then
    # Deactivation and takedown can be undone, so only deletion erases.
    select(.account.status == "deleted") | {op: "erase", src: $did, time: $time}
  else
    (.commit // .)
    | .collection as $collection
    | select($collection == "app.bsky.feed.like" or $collection == "app.bsky.graph.follow"
        or $collection == "app.bsky.feed.post" or $collection == "app.bsky.feed.repost")
    | ($did + "/" + $collection + "/" + .rkey) as $id
    | if .operation == "delete" then {op: "remove", id: $id, time: $time}
      else (.record | edges($collection)) + {src: $did, id: $id, time: $time}
      end
  end
