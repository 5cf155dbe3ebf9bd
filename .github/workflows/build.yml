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
        # The Linux editions need the glibc of the system that built them, so it is not the latest.
        os: [ubuntu-24.04, windows-latest, macos-latest]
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
      - name: Install NSIS, and make room for the window
        if: runner.os == 'Windows'
        run: |
          choco install nsis --yes --no-progress
          Set-DisplayResolution -Width 1920 -Height 1080 -Force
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
            dist/*.exe*
            dist/*.whl
