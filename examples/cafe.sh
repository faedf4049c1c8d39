#!/bin/sh
# A small full-screen program for the examples. It needs only sh, stty, dd and od.

selected=1 total=0 order='' typed='' saved_modes=$(stty -g)

leave_screen() {
  printf '\033[?25h\033[?1049l'
  stty "$saved_modes"
}

item() {
  if [ "$1" = "$selected" ]; then
    printf '  │ \033[1;7;36m ▸ %-20s %2d € \033[0m │\n' "$2" "$3"
    name=$2 price=$3
  else
    printf '  │    %-20s \033[2m%2d €\033[0m  │\n' "$2" "$3"
  fi
}

draw() {
  printf '\033[?2026h\033[H\033[2J\n'
  printf '  ╭──────── \033[1;33mTerminal Café\033[0m ────────╮\n'
  item 1 Espresso 2
  item 2 'Flat white' 4
  item 3 'Cinnamon bun' 3
  printf '  ├───────────────────────────────┤\n'
  printf '  │    \033[32m%-25s\033[0m  │\n' "Total: $total"
  printf '  ╰───────────────────────────────╯\n'
  printf '  \033[2m↑↓ move · Space add · Enter order\033[0m\033[?2026l'
}

# Sets $key to the next key in hexadecimal. One read may bring several.
next_key() {
  [ -n "$typed" ] || typed=$(dd bs=64 count=1 2>/dev/null | od -An -v -tx1 | tr -d ' \n')
  case $typed in
    1b5b??*) rest=${typed#??????} ;;
    *) rest=${typed#??} ;;
  esac
  key=${typed%"$rest"} typed=$rest
}

trap 'leave_screen; exit 130' INT TERM
stty -icanon -echo
printf '\033[?1049h\033[?25l'
while draw; do
  next_key
  case $key in
    1b5b41) [ "$selected" -gt 1 ] && selected=$((selected - 1)) ;;
    1b5b42) [ "$selected" -lt 3 ] && selected=$((selected + 1)) ;;
    20) total=$((total + price)) order="$order${order:+, }$name" ;;
    0a | 0d | '') break ;;
  esac
done
leave_screen
trap - INT TERM

printf 'Name for the cup: '
read -r customer
echo "Thanks, $customer! $order will be ready at $(date +%H:%M)."
if [ -n "${1-}" ]; then echo "$customer: $order" >"$1"; fi
