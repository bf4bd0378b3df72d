name: images

on:
  push: {branches: [main]}
  schedule: [{cron: "17 3 * * 1"}]
  workflow_dispatch:
    inputs:
      force: {type: boolean, default: false, description: Test again where there is evidence.}

permissions: {}

jobs:
  images:
    permissions: {contents: read, packages: write, id-token: write}
    uses: ./.github/workflows/pipeline.yml # zizmor: ignore[self-repository] actionlint does not know that syntax
    with:
      registry: ghcr.io/${{ github.repository }}
      # A runner that is listed by its branch may have a new driver, so the weekly run tests everything again.
      force: ${{ github.event_name == 'schedule' || inputs.force == true }}
