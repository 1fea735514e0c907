# Publishes binaries and the image for a tag such as v1.2.3. docs/releasing.md says what it needs.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  IMAGE: ${{ vars.IMAGE }}

jobs:
  check:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Check the tag and the image's name
        run: |
          version=$(cargo metadata --no-deps --format-version 1 | jq -r '.packages[0].version')
          [[ $GITHUB_REF_NAME == "v$version" ]] || { echo "::error::Cargo.toml has version $version"; exit 1; }
          [[ $IMAGE == */* ]] || { echo "::error::Set the variable IMAGE to REGISTRY/OWNER/bowsprit"; exit 1; }
      - run: rustup default 1.95
      - run: cargo test --locked

  binary:
    needs: check
    strategy:
      matrix:
        # The oldest Ubuntu, because a binary needs the C library that it was built with, or newer.
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-15]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup default 1.95
      - run: cargo build --locked --profile dist
      - run: target/dist/bowsprit replay fixtures/review.yaml
      - name: Pack
        run: |
          name=bowsprit-$GITHUB_REF_NAME-$(rustc --print host-tuple)
          mkdir "$name"
          cp -R target/dist/bowsprit LICENSE README.md config "$name"
          tar -czf "$name.tar.gz" "$name"
      - uses: actions/upload-artifact@v4
        with:
          name: binary-${{ matrix.runner }}
          path: bowsprit-*.tar.gz
          if-no-files-found: error

  image:
    needs: check
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, arch: amd64 }
          - { runner: ubuntu-24.04-arm, arch: arm64 }
    runs-on: ${{ matrix.runner }}
    env:
      ARCH: ${{ matrix.arch }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: docker build --tag "$IMAGE:$GITHUB_REF_NAME-$ARCH" .
      - run: docker run --rm --volume "$PWD/fixtures:/fixtures:ro" "$IMAGE:$GITHUB_REF_NAME-$ARCH" replay /fixtures/review.yaml
      - run: docker save --output "image-$ARCH.tar" "$IMAGE:$GITHUB_REF_NAME-$ARCH"
      - uses: actions/upload-artifact@v4
        with:
          name: image-${{ matrix.arch }}
          path: image-*.tar
          if-no-files-found: error

  # The only job that can write, and it runs none of the project's code.
  publish:
    needs: [binary, image]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Push the image
        env:
          REGISTRY_USER: ${{ vars.REGISTRY_USER || github.actor }}
          REGISTRY_TOKEN: ${{ secrets.REGISTRY_TOKEN || github.token }}
        run: |
          docker login --username "$REGISTRY_USER" --password-stdin "${IMAGE%%/*}" <<<"$REGISTRY_TOKEN"
          version=$IMAGE:$GITHUB_REF_NAME
          for arch in amd64 arm64; do
            docker load --input "image-$arch.tar"
            docker push "$version-$arch"
          done
          tags=(--tag "$version")
          if [[ $GITHUB_REF_NAME != *-* ]]; then tags+=(--tag "$IMAGE:latest"); fi
          docker buildx imagetools create "${tags[@]}" "$version-amd64" "$version-arm64"
      - name: Create the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum bowsprit-*.tar.gz >SHA256SUMS
          options=(--verify-tag --generate-notes)
          if [[ $GITHUB_REF_NAME == *-* ]]; then options+=(--prerelease); fi
          gh release create "$GITHUB_REF_NAME" "${options[@]}" bowsprit-*.tar.gz SHA256SUMS
