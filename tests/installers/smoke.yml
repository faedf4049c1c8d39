name: Smoke
on: push
permissions: {}
jobs:
  smoke:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - id: setup
        uses: ./action
        with:
          version: ${{ vars.VERSION }}
          release-url: ${{ vars.MIRROR }}
          sha256: ${{ vars.PIN }}
      - env:
          BINARY: ${{ steps.setup.outputs.binary-path }}
        run: |
          test "$(command -v playtestr)" = "$BINARY"
          exec playtestr test examples
