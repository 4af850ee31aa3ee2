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

# page MODULE FOLDER PNPM-VERSION prints the name and the folder of each npm package that a program's web page needs.
page() {
	work=$(mktemp -d -p "$scratch")
	from=$(go list -m -f '{{.Dir}}' "$1")
	cp -r --no-preserve=mode "${from:?}/$2/." "$work"
	(cd "$work" && CI=true npx --yes "pnpm@$3" install --frozen-lockfile --prod --ignore-scripts >&2)
	# Each folder of pnpm's store holds one package, and links to those that it needs.
	find "$work"/node_modules/.pnpm/*/node_modules -mindepth 1 -maxdepth 2 -type d \
		-regextype posix-extended -regex '.*/\.pnpm/[^/]+/node_modules/(@[^/]+/)?[^@./][^/]*' >"$work/packages"
	while read -r package; do
		# shellcheck disable=SC2016 # JavaScript's own template
		name=$(node -p '{ const p = require(process.argv[1]); `npm:${p.name}@${p.version},${p.license}`.replaceAll(" ", "_") }' "$package/package.json")
		echo "$name $package"
	done <"$work/packages"
}

# field NAME FILE prints a field of a conda package's record.
field() { sed -n "s/^    \"$1\": \"\(.*\)\".*/\1/p" "$2"; }

{
	echo "go $(go env GOROOT)"
	modules ./cmd/...
	for module in data/release/modules/*; do
		copy=$scratch/$(basename "$module")
		mkdir "$copy"
		for file in "$module"/*; do
			cp "$file" "$copy/$(basename "$file" .txt)"
		done
		(cd "$copy" && if grep -q ^tool go.mod; then modules tool; else modules .; fi)
	done
	awk '{ gsub(",", "") } $1 == "module:" { module = $2 } $1 == "page:" { print module, $3, $5, $7 }' data/addons/*/components.yaml |
		while read -r module source folder pnpm; do
			(cd "$scratch/$module" && page "$source" "$folder" "$pnpm" </dev/null)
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
