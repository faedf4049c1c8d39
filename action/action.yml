name: Set up playtestr
description: Installs one exact, verified release of playtestr and puts it on PATH. It runs no tests.
inputs:
  version:
    description: An exact release, such as 1.2.3 or v1.2.3. `latest` and ranges are refused.
    required: true
  sha256:
    description: The archive's SHA-256, as a pin. For a matrix, give one per line.
  repository:
    description: OWNER/NAME of the releases. By default, the repository that this action was pinned from.
  token:
    description: A token that can read a private repository's releases. It is sent only to GitHub's API.
  release-url:
    description: A mirror laid out as <url>/v<version>/<asset>. HTTPS, or HTTP on loopback.
outputs:
  version:
    description: The installed version, with its v.
  binary-path:
    description: The absolute path of the binary.
  install-dir:
    description: The directory that was added to PATH.
  archive-sha256:
    description: The SHA-256 of the downloaded archive.
  binary-sha256:
    description: The SHA-256 of the binary.
runs:
  using: node24
  main: main.mjs
branding:
  icon: terminal
  color: blue
