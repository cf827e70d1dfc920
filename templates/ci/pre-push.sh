# ivar-memory:begin (`ivar-memory sync --remove` takes this out)
if command -v ivar-memory >/dev/null 2>&1; then
  ivar_pushed=$(cat)
  printf '%s\n' "$ivar_pushed" | while read -r _ commit ref _; do
    case $ref in refs/heads/*) ;; *) continue ;; esac
    case $commit in *[!0]*) ;; *) continue ;; esac
    said=$(ivar-memory gate "$commit" \
      ${IVAR_MEMORY_SKIP:+"--skip-memory-review=$IVAR_MEMORY_SKIP"} 2>&1 </dev/null) &&
      outcome=0 || outcome=$?
    [ "$outcome" != 0 ] || continue
    printf '%s\n' "$said" >&2
    if [ "$outcome" = 3 ]; then
      echo "ivar-memory: $ref could not be judged, and is pushed all the same." >&2
    else
      echo "ivar-memory: $ref is held back. To skip the review: IVAR_MEMORY_SKIP=REASON git push" >&2
      exit 1
    fi
  done || exit 1
  # What follows gets the standard input that git gave.
  [ -z "$ivar_pushed" ] || exec <<IVAR_PUSHED
$ivar_pushed
IVAR_PUSHED
else
  echo "ivar-memory is not on PATH, so this push goes without its gate." >&2
fi
# ivar-memory:end
