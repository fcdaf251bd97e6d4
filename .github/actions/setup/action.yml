name: Set up MangaAssist
description: Install the pinned requirements, the mangaassist command and the CDK's command line.
runs:
  using: composite
  steps:
    - uses: actions/setup-python@v6
      with:
        python-version: "3.11"
        cache: pip
    - uses: actions/setup-node@v6
      with:
        node-version: 22
        cache: npm
    - shell: bash
      run: |
        pip install --quiet -r requirements.txt
        # A project that `mangaassist init` wrote names the package in requirements.txt instead.
        if [ -d mangaassist ]; then pip install --quiet --no-deps -e .; fi
        npm ci --no-audit --no-fund
