#!/bin/sh
# Adds a menu entry, the session file type and a smolviz command for the current user.
# With --remove, takes them away. The program stays in this folder, so move the folder first.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
data=${XDG_DATA_HOME:-$HOME/.local/share}
command=$HOME/.local/bin/smolviz
entry=$data/applications/smolviz.desktop
icon=$data/icons/hicolor/scalable/apps/smolviz.svg
kind=$data/mime/packages/smolviz-session.xml

refresh() {
    update-mime-database "$data/mime" >/dev/null 2>&1 || true
    update-desktop-database "$data/applications" >/dev/null 2>&1 || true
}
is_ours() { [ -L "$command" ] && [ -f "$(dirname "$(readlink "$command")")/install.sh" ]; }
is_broken_link() { [ -L "$command" ] && [ ! -e "$command" ]; }

case ${1:-} in
--remove)
    if is_ours || is_broken_link; then rm "$command"; fi
    rm -f "$entry" "$icon" "$kind"
    refresh
    echo "Removed the menu entry and the command. Your work and models are still there."
    ;;
"")
    if [ -e "$command" ] && ! is_ours; then
        echo "$command is another program, so nothing was installed." >&2
        exit 1
    fi
    mkdir -p "$(dirname "$command")" "$(dirname "$entry")" "$(dirname "$icon")" "$(dirname "$kind")"
    ln -sf "$here/smolviz" "$command"
    rm -f "$icon"
    cat "$here/_internal/smolviz/resources/icons/smolviz.svg" >"$icon"
    # A desktop entry unescapes its command twice, and gives % a meaning.
    quoted=$(printf '%s' "$here/smolviz" | sed 's/\\/\\\\\\\\/g; s/["`$]/\\\\&/g; s/%/%%/g')
    { cat "$here/smolviz.desktop"; printf 'Exec="%s" %%f\n' "$quoted"; } >"$entry"
    cat "$here/_internal/smolviz/resources/smolviz-session.xml" >"$kind"
    refresh
    echo "Added smolviz to the menu, and the command $command."
    ;;
*)
    echo "Usage: $0 [--remove]" >&2
    exit 2
    ;;
esac
