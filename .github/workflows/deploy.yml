# Staging, and then the same bytes in prod. Nothing runs until the repository has these variables:
#   AWS_STAGING_ROLE, AWS_PROD_ROLE   roles that trust this repository's `staging` and `prod` environments
#   AWS_PROMOTE_ROLE                  with two accounts: a role in staging's that prod's role may assume
name: Deploy

on:
  push:
    branches: [main]
    # A change to the lock file alone is a record or a rollback, which a fresh build would undo.
    paths-ignore: [artifacts.lock.json, "**.md"]
  workflow_dispatch:
    inputs:
      locked:
        description: Deploy exactly what artifacts.lock.json names, as in a rollback
        type: boolean
        default: false

permissions:
  contents: read

concurrency:
  group: deploy
  cancel-in-progress: false

env:
  LOCKED: ${{ inputs.locked && 'true' || 'false' }}

jobs:
  staging:
    if: vars.AWS_STAGING_ROLE != ''
    runs-on: ubuntu-24.04
    timeout-minutes: 350
    environment: staging
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - uses: aws-actions/configure-aws-credentials@v5
        with:
          role-to-assume: ${{ vars.AWS_STAGING_ROLE }}
          role-duration-seconds: 21600
          aws-region: ${{ vars.AWS_REGION || 'us-east-1' }}
      - name: Deploy
        env:
          HF_TOKEN: ${{ secrets.HF_TOKEN }}
          MANGAASSIST_SMOKE_TOKEN: ${{ secrets.SMOKE_TOKEN }}
        # A hosted runner's disk is too small for the model image.
        run: |
          if [ "$LOCKED" = true ]; then options=(--locked); else options=(--builder codebuild); fi
          mangaassist --env staging deploy "${options[@]}"
      - uses: actions/upload-artifact@v5
        with:
          name: lock
          path: artifacts.lock.json

  prod:
    needs: staging
    if: vars.AWS_PROD_ROLE != ''
    runs-on: ubuntu-24.04
    timeout-minutes: 350
    environment: prod
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - uses: actions/download-artifact@v6
        with:
          name: lock
      - uses: aws-actions/configure-aws-credentials@v5
        with:
          role-to-assume: ${{ vars.AWS_PROD_ROLE }}
          role-duration-seconds: 21600
          aws-region: ${{ vars.AWS_REGION || 'us-east-1' }}
      - name: Deploy
        env:
          PROMOTE_ROLE: ${{ vars.AWS_PROMOTE_ROLE }}
          MANGAASSIST_SMOKE_TOKEN: ${{ secrets.SMOKE_TOKEN }}
        run: |
          options=(--from staging ${PROMOTE_ROLE:+--from-role "$PROMOTE_ROLE"})
          if [ "$LOCKED" = true ]; then options=(--locked); fi
          mangaassist --env prod deploy "${options[@]}"
      - uses: actions/upload-artifact@v5
        with:
          name: lock
          path: artifacts.lock.json
          overwrite: true

  record:
    needs: [staging, prod]
    if: always() && needs.staging.result == 'success'
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.ref }}
      - uses: actions/download-artifact@v6
        with:
          name: lock
      - name: Commit the lock file
        run: |
          git add artifacts.lock.json
          if ! git diff --cached --quiet; then
            git -c user.name="github-actions[bot]" \
              -c user.email="41898282+github-actions[bot]@users.noreply.github.com" \
              commit --message "Record the deployed artifacts"
            git push
          fi
