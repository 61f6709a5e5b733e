# Ways to look at a trace. Times are compared in whole nanoseconds.
def slices:
    [.traceEvents[] | select(.ph == "X")
     | .from = (.ts * 1000 | round) | .to = .from + (.dur * 1000 | round)];
def named($name): slices | map(select(.name == $name));
def row($suffix):
    (.traceEvents[] | select(.name == "thread_name" and (.args.name | endswith($suffix))).tid) as $tid
    | slices | map(select(.tid == $tid));

# No two slices of a row overlap, and each piece of work starts after the one call that queued it.
def is_sound:
    slices
    | (group_by([.pid, .tid])
       | all(. as $row | all(range(1; length); $row[. - 1].to <= $row[.].from)))
      and all(.dur >= 0)
      and (map(select(.bind_id)) | group_by(.bind_id)
           | all(sort_by(.flow_in)
                 | .[0].flow_out and (length == 1 or length == 2 and .[0].from <= .[1].from)));
