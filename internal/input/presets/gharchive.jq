# GH Archive, and GitHub's events API.
#
# Comments, reviews and new members join two users; stars, forks, pushes and new
# issues join a user to a repository. Users and repositories are numbered
# separately, hence the prefixes. Bots touch everything, so they are left out.

def user: select(.id and (.login // "" | endswith("[bot]") | not)) | "user:\(.id)";
def repo: "repo:\(.repo.id)";

def edge:
  .type as $type
  | if $type == "PushEvent" then {dst: repo}
    elif $type == "WatchEvent" or $type == "ForkEvent" then {dst: repo, object: repo}
    elif $type == "IssueCommentEvent" then {dst: (.payload.issue.user | user), object: "\(repo)#\(.payload.issue.number)", text: .payload.comment.body}
    elif $type == "PullRequestReviewEvent" or $type == "PullRequestReviewCommentEvent" then
      # Newer events leave out the pull request's author.
      { dst: (if .payload.pull_request.user then .payload.pull_request.user | user else repo end),
        text: (.payload | .comment // .review | .body) }
    elif $type == "IssuesEvent" or $type == "PullRequestEvent" then
      select(.payload.action == "opened") | {dst: repo, text: (.payload | .issue // .pull_request | .title)}
    elif $type == "MemberEvent" then select(.payload.action == "added") | {dst: (.payload.member | user)}
    else empty
    end;

edge + {id, src: (.actor | user), time: .created_at}
