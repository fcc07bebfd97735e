set -euo pipefail

git init --quiet --initial-branch unborn "$FOLDER"
cd "$FOLDER"
git remote add origin "$GITHUB_SERVER_URL/$REPOSITORY"

# Like checkout v7, keep the credential in a file of its own that the repository includes.
credentials="$RUNNER_TEMP/git-credentials.config"
include="includeIf.gitdir:$(git rev-parse --absolute-git-dir).path"
login=$(printf 'x-access-token:%s' "$TOKEN" | base64 | tr -d '\n')
git config --file "$credentials" "http.$GITHUB_SERVER_URL/.extraheader" "AUTHORIZATION: basic $login"
git config "$include" "$credentials"

# Unless it is asked for LFS files, checkout leaves their pointers.
if [[ $LFS == true ]]; then git lfs install --local >/dev/null; else export GIT_LFS_SKIP_SMUDGE=1; fi
if [[ -n $SPARSE ]]; then
  printf '%s\n' "$SPARSE" | git sparse-checkout set --cone --stdin
  FILTER=${FILTER:-blob:none}
fi

fetch=(git fetch --quiet --no-tags ${FILTER:+"--filter=$FILTER"})
if [[ $DEPTH == 0 ]]; then
  "${fetch[@]}" origin '+refs/heads/*:refs/remotes/origin/*' '+refs/tags/*:refs/tags/*'
else
  fetch+=("--depth=$DEPTH")
fi

branch=${REF:-$GITHUB_REF}
branch=${branch#refs/heads/}
if [[ $branch =~ ^[0-9a-f]{40}$ || $branch == refs/* ]]; then
  "${fetch[@]}" origin "$branch"
  git checkout --quiet --detach FETCH_HEAD
else
  # With no `ref`, it is the event's commit, however far the branch has moved since.
  wanted=${REF:+refs/heads/$branch}
  "${fetch[@]}" origin "+${wanted:-$GITHUB_SHA}:refs/remotes/origin/$branch"
  git checkout --quiet -B "$branch" "refs/remotes/origin/$branch"
fi

if [[ $SUBMODULES != false ]]; then
  [[ $SUBMODULES == recursive ]] && deeper=--recursive
  git submodule --quiet update --init ${deeper:-}
fi

if [[ $PERSIST != true ]]; then
  git config --unset "$include"
  rm "$credentials"
fi
