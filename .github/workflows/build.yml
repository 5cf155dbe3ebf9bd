name: Test and build

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-22.04, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
      - name: Check the code
        if: runner.os == 'Linux'
        # The y agrees to installing system packages with sudo.
        run: echo y | python packaging/start.py check
      - name: Test
        run: python packaging/start.py test
      - name: Build and smoke-test
        run: python packaging/start.py build
      - uses: actions/upload-artifact@v4
        with:
          name: smolviz-${{ runner.os }}
          path: |
            dist/*.tar.*
            dist/*.zip*
            dist/*.whl
