#!/bin/sh
# Makes a repository with two commits, then hands the terminal to tig.
set -e
git init -q -b main .
git config user.name Ada
git config user.email ada@example.com
for subject in 'Plant the seed' 'Water it'; do
  echo "$subject" >>garden.txt
  git add garden.txt
  git commit -qm "$subject"
done
exec tig
