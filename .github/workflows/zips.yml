name: Build and test the zips

on: [push, pull_request]

permissions:
  contents: read

jobs:
  zip:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          # The last is the default; check.py finds the other for Blender 5.2.
          python-version: |
            3.13
            3.11
      - if: runner.os == 'Linux'
        run: bash .ci/run
      - if: runner.os != 'Linux'
        run: python check.py tests/addon tests/runtime tests/test_cli.py tests/test_packaging.py
      - run: python build_addon.py
      - uses: actions/upload-artifact@v4
        with:
          name: zip-${{ runner.os }}
          path: dist/*.zip
