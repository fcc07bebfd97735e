set -euo pipefail
shopt -s globstar

artifact="$STANDIN_ARTIFACTS/$NAME"
if [[ -e $artifact && $OVERWRITE != true ]]; then
  echo "::error::This run already has an artifact named $NAME."
  exit 1
fi

IFS=$'\n'
for path in $PATTERNS; do
  if [[ -e $path ]]; then
    mkdir -p "$artifact"
    cp -R "$path" "$artifact/"
  fi
done

if [[ ! -e $artifact && $IF_NONE == error ]]; then
  echo "::error::No files were found at $PATTERNS."
  exit 1
fi
