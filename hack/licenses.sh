#!/bin/sh
# Prints the licence of all that a packed installer holds.
set -eu
export LC_ALL=C
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# modules PACKAGE... prints the name and the folder of each Go module that is linked.
modules() {
	go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}} {{.Dir}}{{end}}{{end}}' "$@"
}

# field NAME FILE prints a field of a conda package's record.
field() { sed -n "s/^    \"$1\": \"\(.*\)\".*/\1/p" "$2"; }

{
	echo "go $(go env GOROOT)"
	modules ./cmd/...
	for module in data/release/modules/*; do
		mkdir "$scratch/module"
		for file in "$module"/*; do
			cp "$file" "$scratch/module/$(basename "$file" .txt)"
		done
		(cd "$scratch/module" && if grep -q ^tool go.mod; then modules tool; else modules .; fi)
		rm -r "$scratch/module"
	done
	# shellcheck disable=SC2046 # a list of packages
	micromamba create --yes --quiet --no-deps --prefix "$scratch/conda" --override-channels --channel conda-forge \
		$(awk '$1 == "version:" { version = $2 } $1 == "conda:" { getline; print $2 "==" version }' data/release/lock.yaml data/addons/*/components.yaml | sort -u -t = -k 1,1) >&2
	for record in "$scratch"/conda/conda-meta/*.json; do
		echo "$(basename "$record" .json),$(field license "$record" | tr ' ' _) $(field extracted_package_dir "$record")/info/licenses"
	done
} >"$scratch/list"

sort -u "$scratch/list" | while read -r name folder; do
	case $folder in
	*/info/licenses) files=$(find "$folder" -type f 2>/dev/null | sort) ;;
	*) files=$(find "$folder" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) | sort) ;;
	esac
	printf '\n======== %s\n\n' "$name"
	if [ -z "$files" ]; then
		echo "$name has no licence file" >&2
		echo "Its package has no licence file. The text is with its source."
	else
		echo "$files" | xargs -d '\n' cat
	fi
done
