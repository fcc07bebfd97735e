# The sandbox's `git`. Protected files are read-only, and git stops half-way if another commit has different ones. So for
# a command that moves between commits, they count as outside a sparse checkout: the index changes, and the files stay.
# The lines above this text set $git, $root and $locked, which is a file that lists the protected paths.
case $1 in
bisect | checkout | cherry-pick | clean | merge | pull | rebase | reset | revert | stash | switch) ;;
*) exec "$git" "$@" ;;
esac
[ "$("$git" rev-parse --show-toplevel 2> /dev/null)" = "$root" ] || exec "$git" "$@"

# `clean -x` would also take the folders that were made for the run. With -X, -e names more to remove.
case $* in
clean*-*X*) exec "$git" "$@" ;;
clean*) shift && exec "$git" clean -e /.github -e /.claude -e /.watchclock/outbox "$@" ;;
esac

list() { xargs -0r "$git" -C "$root" --literal-pathspecs ls-files -z "$1" -- < "$locked"; }
mark() { xargs -0r "$git" -C "$root" update-index "$1" -- 2> /dev/null; }

list --cached | mark --skip-worktree
"$git" -c core.sparseCheckout=true -c sparse.expectFilesOutsideOfPatterns=true "$@"
code=$?
# `git grep` passes over a marked file, so only those that differ stay marked.
list --cached | mark --no-skip-worktree
list --modified | mark --skip-worktree
exit $code
