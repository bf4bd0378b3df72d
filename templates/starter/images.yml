name: images

on:
  push: {branches: [main]}
  schedule: [{cron: "17 3 * * 1"}]
  workflow_dispatch:

permissions: {}

jobs:
  images:
    permissions: {contents: read, packages: write, id-token: write}
    uses: OWNER/cudamatrix/.github/workflows/pipeline.yml@COMMIT
    with:
      tool-repository: OWNER/cudamatrix
      tool-ref: "COMMIT"
      registry: ghcr.io/${{ github.repository }}
      force: ${{ github.event_name == 'schedule' }} # drivers change
