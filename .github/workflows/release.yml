# Run it by hand on main. The version is the package's. The repository variable IMAGE names a public
# image in GitHub's container registry, host included.
name: Release

on:
  workflow_dispatch:

permissions: {}

concurrency: release

jobs:
  release:
    runs-on: ubuntu-latest
    permissions:
      contents: write
      packages: write
    env:
      IMAGE: ${{ vars.IMAGE }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Refuse a version that is already released
        run: |
          version=v$(sed -n 's/^__version__ = "\(.*\)"/\1/p' src/eval_compare/__init__.py)
          test "$GITHUB_REF" = refs/heads/main
          test -n "$IMAGE"
          gh auth setup-git
          released=$(git ls-remote --tags origin "$version")
          test -z "$released"
          echo "$version" > "$RUNNER_TEMP/version"
        env:
          GH_TOKEN: ${{ github.token }}
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: make test
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - name: Build and smoke-test each architecture
        run: |
          for platform in linux/amd64 linux/arm64; do
            docker buildx build --platform "$platform" --load --tag candidate .
            python -m scripts.smoke_test docker run --rm --platform "$platform" --network host \
              --volume '{folder}:{folder}' --workdir '{workspace}' '{variables}' candidate
          done
      - name: Push the image
        run: |
          docker login "${IMAGE%%/*}" --username "$GITHUB_ACTOR" --password-stdin <<< "$GH_TOKEN"
          docker buildx build --platform linux/amd64,linux/arm64 --push \
            --tag "$IMAGE:$(cat "$RUNNER_TEMP/version")" --metadata-file "$RUNNER_TEMP/image.json" .
          digest=$(jq -r '."containerimage.digest"' "$RUNNER_TEMP/image.json")
          echo "$IMAGE@$digest" > "$RUNNER_TEMP/image"
        env:
          GH_TOKEN: ${{ github.token }}
      - name: Pull the image without logging in, as every user's runner will
        run: |
          if ! DOCKER_CONFIG=$(mktemp -d) docker pull "$(cat "$RUNNER_TEMP/image")"; then
            echo "::error::Nothing was tagged. Make the image's package public, and release again."
            exit 1
          fi
      - name: Tag the container action and the host action
        run: scripts/tag-release "$(cat "$RUNNER_TEMP/version")" "$(cat "$RUNNER_TEMP/image")"
        env:
          GH_TOKEN: ${{ github.token }}
